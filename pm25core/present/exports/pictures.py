"""Maps as pictures that stand alone, with a title, a legend and a scale bar."""

import io

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.text import Text as Lettering
from PIL import Image, ImageChops, ImageOps

from pm25core.grid import WGS84, transformer
from pm25core.present.exports.fonts import font_families
from pm25core.present.maps.canvas import canvas_of, projected_outlines
from pm25core.present.maps.fields import SIGNS, UNDER_CLOUD, DrawnLayer, wind_arrows
from pm25core.present.maps.geography import named_places
from pm25core.present.maps.painter import png_bytes
from pm25core.present.maps.scales import INK, MUTED, NO_VALUE, Classes, Scale, colours_of, rings_for, round_step
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot

_HALO = [withStroke(linewidth=2.2, foreground="white")]
_MAP_INCHES = 7.4


class Sheet:
    """A figure that puts lettering around the painter's map, which can be changed."""

    def __init__(
        self, snapshot: Snapshot, dpi: int, scale: Scale, worst: tuple[str, ...], text: Text, around: str | None = None
    ) -> None:
        """Of the region, or from close up `around` one city."""
        self._canvas = canvas_of(snapshot, around, round(_MAP_INCHES * dpi / 2))
        self._scale = scale
        self._text = text
        west, south, east, north = self._canvas.bounds
        height = float(np.clip(_MAP_INCHES * (north - south) / (east - west), 3, _MAP_INCHES))
        self.figure = Figure(figsize=(8, height + 2.2), dpi=dpi)
        self._inch = inch = 1 / (height + 2.2)
        self.axes = axes = self.figure.add_axes((0.035, 1.3 * inch, 0.93, height * inch))
        self._raster = axes.imshow(np.zeros((1, 1, 3)), extent=(west, east, south, north))
        for place in () if around else named_places(snapshot, projected_outlines(snapshot), worst).itertuples():
            axes.text(
                place.east, place.north, place.name, size=7.5, ha="center", color=INK, path_effects=_HALO, zorder=5
            )
        margin = 0.01 * max(east - west, north - south)
        axes.set(xlim=(west, east), ylim=(south - 5 * margin, north))
        axes.set_autoscale_on(False)
        axes.set_axis_off()
        km = round_step((east - west) / 10_000)
        axes.plot([west, west + 1000 * km], [south - 3.5 * margin] * 2, color=INK, linewidth=2, solid_capstyle="butt")
        axes.text(west + 1000 * km + margin, south - 3.5 * margin, f"{km:g} km", size=8, va="center", color=INK)
        self.title = self.figure.text(0.035, 1 - 0.42 * inch, "", size=14, color=INK)
        self.subtitle = self.figure.text(0.035, 1 - 0.7 * inch, "", size=9.5, color=MUTED)
        self.key = self.figure.text(0.965, 0.42 * inch, "", size=7.5, ha="right", color=MUTED)
        warnings = [text("common.simulated_long") * snapshot.settings.region.simulated]
        warnings.append(text("trust.fails_short") * snapshot.maps_fail_their_score)
        self.figure.text(0.035, 0.08 * inch, "\n".join(filter(None, warnings)), size=8.5, color="#9A3412")

    def show(self, field: DrawnLayer) -> None:
        self._raster.set_data(np.asarray(self._canvas.picture(field, self._scale)))
        hatching = "" if field.hatched is None else self._text("reach.hatched_short")
        has_fires = field.fires is not None and len(field.fires)
        self.key.set_text(self._text.sentences(hatching, self._text("fires.marks_short") if has_fires else ""))

    def add_legend(self, title: str, gaps: bool = False) -> None:
        scale = self._scale
        entries = [*scale.entries] if isinstance(scale, Classes) else []
        entries += [(NO_VALUE, self._text("common.no_value"), "")] * gaps
        patches = [Patch(color=colour, label=f"{name}  {span}") for colour, name, span in entries]
        if isinstance(scale, Classes):
            self.figure.legend(
                handles=patches,
                loc="upper center",
                bbox_to_anchor=(0.5, 1.3 * self._inch),
                ncols=3,
                frameon=False,
                title=title,
                fontsize=8,
                title_fontsize=9,
            )
            return
        axes = self.figure.add_axes((0.24, 0.8 * self._inch, 0.52, 0.13 * self._inch))
        bar = self.figure.colorbar(
            ScalarMappable(cmap=ListedColormap(scale.palette / 255)), axes, orientation="horizontal"
        )
        places, labels = zip(*scale.ticks(), strict=True)
        bar.set_ticks(places, labels=labels, size=8)
        axes.set_title(title, size=9, color=INK)
        if patches:
            axes.legend(handles=patches, loc="center left", bbox_to_anchor=(1.04, 0.5), frameon=False, fontsize=8)

    def render(self) -> Image.Image:
        for lettering in self.figure.findobj(Lettering):
            lettering.set(fontfamily=font_families(), parse_math=False)
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def map_png(
    snapshot: Snapshot,
    field: DrawnLayer,
    scale: Scale,
    monitors: pd.DataFrame,
    words: tuple[str, str, str],
    worst: tuple[str, ...],
    text: Text,
) -> bytes:
    """`words` are the title, the line under it, and the legend's title."""
    sheet = Sheet(snapshot, 200, scale, worst, text)
    sheet.show(field)
    if len(monitors):
        places = transformer(WGS84, snapshot.grid.crs).transform(monitors["lon"].to_numpy(), monitors["lat"].to_numpy())
        colours = colours_of(monitors["pm25"], scale)
        size = 22 if len(monitors) < 300 else 6
        rings = np.repeat(rings_for(colours)[:, None], 3, axis=1)
        sheet.axes.scatter(*places, size, colours / 255, edgecolors=rings / 255, linewidths=size / 40, zorder=4)
        doubted = np.flatnonzero(monitors["verdict"].isin(SIGNS))
        for row in doubted:
            sign = SIGNS[monitors["verdict"].iloc[row]]
            place = places[0][row], places[1][row]
            sheet.axes.annotate(sign, place, (2, 2), textcoords="offset points", size=11, path_effects=_HALO, zorder=6)
        if len(doubted):
            sheet.key.set_text(text.sentences(sheet.key.get_text(), text("reach.marks")))
    if field.wind:
        sheet.axes.quiver(*wind_arrows(field), color=INK, width=0.002)
    sheet.title.set_text(words[0])
    sheet.subtitle.set_text(words[1])
    sheet.add_legend(words[2], gaps=field.layer in UNDER_CLOUD)
    stream = io.BytesIO()
    sheet.render().save(stream, "PNG", dpi=(200, 200))
    return stream.getvalue()


def plain_map_png(
    snapshot: Snapshot,
    field: DrawnLayer,
    scale: Scale,
    legend_title: str,
    worst: tuple[str, ...],
    text: Text,
    around: str | None = None,
    title: str = "",
) -> bytes:
    """A small file without monitors, for a document or a message. Its lettering is larger, as it is shown smaller."""
    sheet = Sheet(snapshot, 130, scale, worst, text, around)
    sheet.show(field)
    sheet.add_legend(legend_title, gaps=field.layer in UNDER_CLOUD)
    for lettering in sheet.figure.findobj(Lettering):
        lettering.set_fontsize(1.45 * float(lettering.get_fontsize()))
    sheet.title.set(text=title, fontsize=12)
    image = sheet.render()
    white = Image.new("RGB", image.size, "white")
    return png_bytes(
        ImageOps.expand(image.crop(ImageChops.difference(image, white).getbbox()), 12, "white").quantize(255)
    )
