"""The public page and its files. They need no server but a static one, and ask nothing of any other."""

import json
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import shapely

from pm25core.clock import utc_now, utc_of
from pm25core.present.documents.html import map_legend, named_map
from pm25core.present.documents.model import Maps
from pm25core.present.exports.features import geojson_bytes, json_bytes
from pm25core.present.exports.pictures import plain_map_png
from pm25core.present.maps.fields import DrawnLayer
from pm25core.present.maps.geography import region_bounds, worst_of
from pm25core.present.maps.scales import pm25_scale
from pm25core.present.markup import templates
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot
from pm25core.topics.now.situation import Situation
from pm25core.topics.outlook.ahead import Ahead
from pm25core.topics.outlook.words import weekday
from pm25core.topics.public.figures import Air, forecasts, latest_air, public_map

_MOST_VERTICES = 6000
_MOST_NAMED = 20  # beside a piece of advice; the table has every city
_DECIMALS = 2  # as in the exports


def site_files(situation: Situation, text: Text) -> dict[str, bytes]:
    """By name, in the order in which to write them: the page last."""
    snapshot, ahead = situation.snapshot, situation.ahead
    region = snapshot.settings.region
    air = latest_air(situation, text)
    days = forecasts(ahead, text) if ahead else pd.DataFrame(columns=["city_id", "date"])
    caption, field = public_map(situation, air, text) or (text("public.nothing"), _blank(snapshot))
    worst = worst_of(air.cities.set_index("city_id")["pm25"].astype(float))
    maps = Maps(snapshot, {caption: field}, pm25_scale(snapshot), text.variable("pm25"), worst)
    about = {
        "region": region.name,
        "unit": text.unit,
        "simulated": region.simulated,
        "written": _instant(utc_now()),
    }
    of_air = about | {"until": _instant(air.until), "old_from": _instant(air.old_from)}
    outlook_ends = utc_of(ahead.outlook.today + timedelta(1), 0, region.timezone) if ahead else None
    of_outlook = about | {
        "issued": _instant(ahead.outlook.issued_utc if ahead else None),
        "old_from": _instant(outlook_ends),
    }
    outlines = (
        snapshot.cities[["city_id", "label"]]
        .rename(columns={"label": "city"})
        .merge(air.cities.drop(columns=["city", "advice"]).round(_DECIMALS), "left")
    )
    page = (
        templates()
        .get_template("public.html")
        .render(
            text=text,
            region=region,
            air=air,
            is_old=air.old_from is None or utc_now() >= air.old_from,
            instant=_instant,
            advice=_advice(air, text),
            picture=named_map(maps, caption, field),
            caption=caption,
            legend=map_legend(maps, text),
            fails_score=snapshot.maps_fail_their_score,
            outlook=ahead and _outlook(ahead, days, text),
            missing=pd.isna,
        )
    )
    return {
        "now.json": _json(of_air, air.cities),
        "outlook.json": _json(of_outlook, days),
        "cities.geojson": geojson_bytes(
            snapshot.marked_if_simulated(outlines.assign(old_from=of_air["old_from"])), _light_outlines(snapshot), 4
        ),
        "map.png": plain_map_png(snapshot, field, maps.scale, maps.legend_title, worst, text, title=caption),
        "index.html": "\n".join(filter(None, map(str.strip, page.splitlines()))).encode(),
    }


def _advice(air: Air, text: Text) -> list[tuple[str, str, str, str]]:
    """For each category that some city is in, the worst first: its name, its colour, those cities, and its advice."""
    groups = dict(list(air.cities.dropna(subset="category").groupby("category")))
    names = [each.name_in(text.language) for each in reversed(air.edition.categories)]
    return [
        (
            name,
            own["colour"].iloc[0],
            text.some(own.sort_values("pm25", ascending=False)["city"].tolist(), _MOST_NAMED),
            own["advice"].fillna("").iloc[0],
        )
        for name in names
        if (own := groups.get(name)) is not None
    ]


def _outlook(ahead: Ahead, days: pd.DataFrame, text: Text) -> dict[str, object]:
    """Each day has the instant at which it ends, so that the page can drop it by itself."""
    timezone = ahead.snapshot.settings.region.timezone
    ends = {str(day): _instant(utc_of(day + timedelta(1), 0, timezone)) for day in ahead.days}
    by_city = {city: own.set_index("date").reindex(ends).to_dict("records") for city, own in days.groupby("city")}
    columns = [(weekday(day, text), ends[str(day)]) for day in ahead.days]
    return {"days": columns, "cities": by_city, "issued": text.instant(ahead.issued)}


def _light_outlines(snapshot: Snapshot) -> np.ndarray:
    west, south, east, north = region_bounds(snapshot)
    shapes = snapshot.cities["outline"].to_numpy()
    for parts in (1000, 600, 350, 200, 120):
        if shapely.get_num_coordinates(shapes).sum() > _MOST_VERTICES:
            shapes = shapely.simplify(snapshot.cities["outline"].to_numpy(), max(east - west, north - south) / parts)
    return shapes


def _blank(snapshot: Snapshot) -> DrawnLayer:
    return DrawnLayer("pm25", np.full(snapshot.grid.shape, np.nan, np.float32), snapshot.grid)


def _instant(instant: datetime | None) -> str | None:
    """Of one in UTC."""
    return f"{instant:%FT%T}Z" if instant else None


def _json(about: dict[str, object], cities: pd.DataFrame) -> bytes:
    whole = about | {"cities": json.loads(json_bytes(cities.round(_DECIMALS)))}
    return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).encode()
