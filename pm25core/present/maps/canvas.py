"""Still maps in the region's own projection, for animations, reports and pictures."""

from functools import cached_property

import numpy as np
import shapely
from PIL import Image, ImageDraw
from rasterio.features import rasterize
from rasterio.transform import from_bounds

from pm25core.grid import WGS84, Grid, transformer
from pm25core.present.maps.fields import DrawnLayer, fire_radii
from pm25core.present.maps.geography import main_bounds, named_places
from pm25core.present.maps.painter import OFF_GRID, paint, png_uri
from pm25core.present.maps.scales import FIRE, Scale
from pm25core.store.snapshot import Snapshot, cached_per_snapshot

CANVAS_SIDE = 560  # pixels
_MOST_NAMES = 12
_SMOOTHING = 4  # outlines are drawn this many times as large, and shrunk to half that


@cached_per_snapshot
def projected_outlines(snapshot: Snapshot) -> np.ndarray:
    """In the metres of the region's grid."""
    outlines = shapely.segmentize(snapshot.cities["outline"].to_numpy(), 0.1)
    return shapely.transform(outlines, transformer(WGS84, snapshot.grid.crs).transform, interleaved=False)


class Canvas:
    """A frame over some outlines, in their metres."""

    def __init__(self, shapes: np.ndarray, longest_side: int = CANVAS_SIDE, around: int | None = None) -> None:
        """Over all the shapes, or a square `around` one of them. Pictures have twice the pixels of `longest_side`."""
        self._shapes = shapes
        self._chosen = np.arange(len(shapes)) == around
        west, south, east, north = main_bounds(shapes if around is None else shapes[self._chosen])
        side = max(east - west, north - south)
        across = up = side / 70  # margins
        if around is not None:
            across = 0.6 * side - (east - west) / 2
            up = 0.6 * side - (north - south) / 2
        west, south, east, north = west - across, south - up, east + across, north + up
        self.bounds = west, south, east, north
        scale = longest_side / max(east - west, north - south)
        self.size = round((east - west) * scale), round((north - south) * scale)

    def shares(self, east: np.ndarray, north: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far across and down the picture points lie, from 0 to 1."""
        left, bottom, right, top = self.bounds
        return (east - left) / (right - left), (top - north) / (top - bottom)

    def surface(self, field: DrawnLayer, scale: Scale) -> Image.Image:
        """To be covered by `frame`."""
        return self._with_fires(paint(field.values, self._cells_of(field.grid, self.size), scale, field.hatched), field)

    def picture(self, field: DrawnLayer, scale: Scale) -> Image.Image:
        """The surface under its frame."""
        surface = paint(field.values, self._cells_of(field.grid, self.frame.size), scale, field.hatched)
        return self._with_fires(Image.alpha_composite(surface.convert("RGBA"), self.frame).convert("RGB"), field)

    def _with_fires(self, image: Image.Image, field: DrawnLayer) -> Image.Image:
        if field.fires is not None:
            draw = ImageDraw.Draw(image)
            points = np.transpose(self.shares(*1000 * field.fires[["x_km", "y_km"]].to_numpy().T)) * image.size
            radii = (fire_radii(field.fires) + 1) * max(image.size) / CANVAS_SIDE
            for point, radius in zip(points.tolist(), radii.tolist(), strict=True):
                draw.circle(point, radius, FIRE, "white")
        return image

    def _cells_of(self, grid: Grid, size: tuple[int, int]) -> np.ndarray:
        """Of each pixel, on a north-up grid in the region's projection."""
        left, bottom, right, top = self.bounds
        across, down = ((np.arange(side) + 0.5) / side for side in size)
        _, columns = np.floor(grid.positions(left + across * (right - left), np.zeros(len(across)), grid.crs))
        rows, _ = np.floor(grid.positions(np.zeros(len(down)), top - down * (top - bottom), grid.crs))
        is_on_grid = np.outer((rows >= 0) & (rows < grid.height), (columns >= 0) & (columns < grid.width))
        return np.where(is_on_grid, np.add.outer(rows * grid.width, columns), OFF_GRID).astype(np.int32)

    @cached_property
    def frame(self) -> Image.Image:
        """Outlines, on white outside the region and clear inside it."""
        width, height = (side * _SMOOTHING for side in self.size)
        transform = from_bounds(*self.bounds, width, height)
        # Outlines are simplified one by one, so from close up there would be cracks between them.
        west, south, east, north = shapely.total_bounds(self._shapes)
        seen = self._shapes[shapely.intersects(shapely.envelope(self._shapes), shapely.box(*self.bounds))]
        land = shapely.buffer(seen, max(east - west, north - south) / 2000, quad_segs=2) if self._chosen.any() else seen
        inside = rasterize(land, (height, width), transform=transform, dtype="uint8")
        image = Image.merge("LA", [Image.new("L", (width, height), 255), Image.fromarray(255 - 255 * inside)])
        draw = ImageDraw.Draw(image)
        few = len(self._shapes) < 60 or self._chosen.any()
        for shapes, ink, thickness in (
            (seen, (60, 150 if few else 90), max(max(self.size) // 200, 2)),
            (self._shapes[self._chosen], (30, 255), 10),
        ):
            for ring in shapely.get_rings(shapely.get_parts(shapes)):
                points = np.transpose(self.shares(*shapely.get_coordinates(ring).T)) * (width, height)
                draw.line(points.ravel().tolist(), ink, thickness, "curve" if thickness > 4 else None)
        return image.reduce(2).convert("RGBA")

    @cached_property
    def frame_uri(self) -> str:
        return png_uri(self.frame.convert("LA"))


@cached_per_snapshot
def canvas_of(snapshot: Snapshot, city_id: str | None = None, longest_side: int = CANVAS_SIDE) -> Canvas:
    around = list(snapshot.city_labels).index(city_id) if city_id else None
    return Canvas(projected_outlines(snapshot), longest_side, around)


@cached_per_snapshot
def names_on_canvas(snapshot: Snapshot, worst: tuple[str, ...] = ()) -> list[tuple[str, float, float]]:
    """The names that fit on the region's canvas, each with its place as `Canvas.shares` gives it."""
    places = named_places(snapshot, projected_outlines(snapshot), worst)[:_MOST_NAMES]
    across, down = canvas_of(snapshot).shares(places["east"].to_numpy(), places["north"].to_numpy())
    return list(zip(places["name"], across.round(4).tolist(), down.round(4).tolist(), strict=True))
