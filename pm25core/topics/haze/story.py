"""Haze episodes as pages and reports tell them."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from pyproj import Geod
from rasterio.features import geometry_mask

from pm25core.grid import WGS84, transformer
from pm25core.periods import Period
from pm25core.present.maps.canvas import CANVAS_SIDE, canvas_of, names_on_canvas, projected_outlines
from pm25core.present.maps.fields import estimate_layer
from pm25core.present.maps.geography import worst_of
from pm25core.present.maps.painter import png_uri
from pm25core.present.maps.scales import pm25_scale
from pm25core.present.text import Text
from pm25core.slots import Slot
from pm25core.store.mapfiles import MapImage, inputs_raster
from pm25core.store.snapshot import REGION, Snapshot, cached_per_snapshot
from pm25core.topics.causes.statistics import bearing_from
from pm25core.topics.fires.figures import fire_marks, has_fires
from pm25core.topics.fires.words import frame_words
from pm25core.topics.haze import episodes
from pm25core.topics.haze.detection import affected_cities, plume_centre
from pm25core.topics.haze.wind import city_arrows

_MOST_FRAMES = 48
WEATHER = ("wind", "pblh", "rh", "temp", "precip")


@dataclass(frozen=True)
class Story:
    """One episode, from the day before it to the day after."""

    cities: pd.DataFrame  # those above the threshold, in order of onset
    city_days: pd.DataFrame  # theirs, from `episodes.city_days`
    frames: pd.DataFrame  # a row a slot shown: its plume's centre, and the weather under the episode
    images: list[MapImage]
    slots: int  # how many there are in all


@cached_per_snapshot
def story_of(
    snapshot: Snapshot, threshold: float | None, start: pd.Timestamp, peak: pd.Timestamp, end: pd.Timestamp
) -> Story:
    before = start - pd.Timedelta(days=1)
    after = end + pd.Timedelta(days=1)
    city_days = episodes.city_days(snapshot, before, after, threshold)
    cities = affected_cities(city_days[city_days["above"] & city_days["day"].between(start, end)])
    maps = snapshot.maps.set_axis(snapshot.slots)
    maps = maps[maps["day"].between(before, after)]
    picked = np.linspace(0, len(maps) - 1, min(len(maps), _MOST_FRAMES)).round().astype(int)
    at_peak = maps.index.get_loc(maps.loc[maps["day"] == peak, "mean"].idxmax())
    picked[np.abs(picked - at_peak).argmin()] = at_peak
    slots = maps.index[picked]
    during = maps["day"].between(start, end).to_numpy()[picked]
    images = [snapshot.map_image(slot, CANVAS_SIDE, ["pm25"]) for slot in slots]
    frames = pd.DataFrame(
        [
            _centre(snapshot, image, threshold or snapshot.standard.edition_on(slot.day).daily_limit) if inside else {}
            for slot, image, inside in zip(slots, images, during, strict=True)
        ],
        slots,
        ["east", "north", "lon", "lat"],
    )
    frames = frames.assign(mean=maps["mean"].to_numpy()[picked], is_peak=picked == at_peak).join(
        _weather(snapshot, slots, cities.index)
    )
    return Story(cities, city_days[city_days["city_id"].isin(cities.index)], frames, images, len(maps))


def story_words(snapshot: Snapshot, story: Story, text: Text) -> str:
    """Where it began, where its centre went, and where it lingered."""

    def named(cities: pd.DataFrame, day: pd.Timestamp) -> str:
        """Among measured cities, one that has only an estimate on that day is marked."""
        rows = story.city_days[story.city_days["day"] == day].set_index("city_id").loc[cities.index]
        is_marked = ~rows["measured"] & snapshot.leads_with_monitors
        labels = rows.index.map(snapshot.city_labels)
        return text.some(
            [
                text("haze.estimated_city", city=label) if mark else label
                for label, mark in zip(labels, is_marked, strict=True)
            ]
        )

    cities = story.cities
    track = story.frames.dropna(subset="lon")
    start = cities["onset"].min()
    end = cities["last"].max()
    mapped = set(snapshot.days)
    beginning = "began" if start.date() - timedelta(1) in mapped else "began_by"
    ending = "ended" if end.date() + timedelta(1) in mapped else "going" if end.date() == max(mapped) else "lost"
    began = text(
        f"haze.{beginning}", day=text.day(start, "short"), cities=named(cities[cities["onset"] == start], start)
    )
    last_day = story.city_days[story.city_days["day"] == end].set_index("city_id")["mean"]
    lingering = cities.loc[last_day[cities.index[cities["last"] == end]].sort_values(ascending=False).index]
    ended = text(f"haze.{ending}", day=text.day(end, "short"), cities=named(lingering, end))
    if len(track) < 2:
        return text.sentences(began, ended)
    first = track.iloc[0]
    last = track.iloc[-1]
    bearing, _, metres = Geod(ellps="WGS84").inv(first["lon"], first["lat"], last["lon"], last["lat"])
    if metres < 3000 * snapshot.grid.cell_km:
        return text.sentences(began, text("haze.stayed"), ended)
    way = {"km": round(metres / 1000, -1 if metres > 1e5 else 0), "direction": text.direction(bearing)}
    return text.sentences(began, text("haze.moved", **way), ended)


@cached_per_snapshot
def animation(
    snapshot: Snapshot, episode: tuple[float | None, pd.Timestamp, pd.Timestamp, pd.Timestamp], text: Text
) -> dict[str, object]:
    """What the player needs, as plain values. `episode` holds the arguments of `story_of`."""
    story = story_of(snapshot, *episode)
    canvas = canvas_of(snapshot)
    across, down = canvas.shares(story.frames["east"].to_numpy(float), story.frames["north"].to_numpy(float))
    frames = [
        {
            "image": png_uri(
                canvas.surface(
                    estimate_layer(image, fire_marks(snapshot, Period(slot.day, slot.day))), pm25_scale(snapshot)
                )
            ),
            "title": text.slot(slot),
            "short": text.slot(slot, "short"),
            "note": _frame_words(snapshot, slot, row, text),
            "centre": None if math.isnan(left) else [left, top],
            "wind": city_arrows(snapshot, snapshot.rows_between("city_weather", slot.day, slot.day)),
        }
        for slot, (_, row), image, left, top in zip(
            story.frames.index, story.frames.iterrows(), story.images, across.tolist(), down.tolist(), strict=True
        )
    ]
    return player_data(snapshot, frames, int(story.frames["is_peak"].argmax()), worst_of(story.cities["highest"]), text)


def player_data(
    snapshot: Snapshot, frames: list[dict[str, Any]], peak: int, worst: tuple[str, ...], text: Text
) -> dict[str, object]:
    """Any frames, with what the player draws around them."""
    canvas = canvas_of(snapshot)
    return {
        "frames": frames,
        "outlines": canvas.frame_uri,
        "names": names_on_canvas(snapshot, worst),
        "size": canvas.size,
        "peak": peak,
        "words": {key: text(f"haze.{key}") for key in ("play", "pause", "peak", "step")},
    }


def _frame_words(snapshot: Snapshot, slot: Slot, row: pd.Series, text: Text) -> str:
    parts = [text("haze.frame_mean", mean=round(row["mean"], 2))]
    cities = snapshot.slot_figures(slot)["estimate_mean"].drop(REGION)
    parts.append(text("haze.frame_highest", city=snapshot.city_labels[cities.idxmax()], mean=round(cities.max(), 2)))
    if math.isfinite(row.get("wind_u", math.nan) + row.get("wind_v", math.nan)):
        bearing = float(bearing_from(row["wind_u"], row["wind_v"]))
        parts.append(text("haze.frame_wind", direction=text.direction(bearing)))
    if has_fires(snapshot):
        parts.append(frame_words(snapshot, slot.day, text))
    return " · ".join(parts)


def _centre(snapshot: Snapshot, image: MapImage, threshold: float) -> dict[str, object]:
    if (centre := plume_centre(image.bands["pm25"], threshold)) is None:
        return {}
    east, north = map(float, image.grid.coordinates(*map(np.array, centre)))
    lon, lat = transformer(snapshot.grid.crs, WGS84).transform(east, north)
    return {"east": east, "north": north, "lon": lon, "lat": lat}


def _weather(snapshot: Snapshot, slots: pd.Index, city_ids: pd.Index) -> pd.DataFrame:
    """Means over the affected cities: those of a whole country would say nothing of the haze."""
    affected = snapshot.cities["city_id"].isin(city_ids).to_numpy()
    inside = None
    rows = {}
    for slot in slots:
        if names := [
            name for name in snapshot.raster_bands(inputs_raster(slot)) if name in (*WEATHER, "wind_u", "wind_v")
        ]:
            image = snapshot.raster(inputs_raster(slot))
            if inside is None:
                shapes = projected_outlines(snapshot)[affected]
                inside = geometry_mask(shapes, image.grid.shape, image.grid.transform, all_touched=True, invert=True)
            rows[slot] = pd.DataFrame({name: image.bands[name][inside] for name in names}).mean()
    return pd.DataFrame.from_dict(rows, orient="index").astype(float)
