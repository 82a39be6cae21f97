"""Sun photometers, the inputs of SARA, and what is known about the agreement of sensors."""

import io
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from pm25core.clock import local_time
from pm25core.fingerprint import digest_bytes
from pm25core.grid import Grid
from pm25core.observations.record.deliver import Part, deliver
from pm25core.observations.record.kinds import SCENE_INPUTS
from pm25core.store.database import Database, rows_digest, value

_NEAR_OVERPASS = timedelta(minutes=30)
# Inversions need a low sun, so there is seldom one within half an hour of an overpass.
_INVERSION_REACH = timedelta(hours=6)


@dataclass(frozen=True)
class StoredInput:
    role: str
    source: str
    day: date
    time: datetime | None
    grid: Grid | None
    digest: str


def photometry_digests(db: Database) -> dict[date, str]:
    """For each local day with measurements."""
    digest = rows_digest("site", "lon", "lat", "time", "aod", "ssa", "level")
    return dict(db.execute(f"SELECT day, {digest} FROM photometry GROUP BY day").fetchall())


def photometers_at(db: Database, overpass: datetime) -> pd.DataFrame:
    """Each site's mean AOD within half an hour, with its position and the nearest inversion's `ssa`."""
    return db.execute(
        """SELECT site, lon, lat, elevation, aod, ssa FROM (
               SELECT site, min(lon) AS lon, min(lat) AS lat, min(elevation) AS elevation, round(avg(aod), 8) AS aod
               FROM (FROM photometry WHERE aod IS NOT NULL AND time BETWEEN $at - $near AND $at + $near
                     QUALIFY level = max(level) OVER (PARTITION BY site)) GROUP BY site
           ) LEFT JOIN (
               SELECT site, arg_min(ssa, (abs(epoch(time - $at)), -level, time)) AS ssa FROM photometry
               WHERE ssa IS NOT NULL AND time BETWEEN $at - $reach AND $at + $reach GROUP BY site
           ) USING (site) ORDER BY site""",
        {"at": overpass, "near": _NEAR_OVERPASS, "reach": _INVERSION_REACH},
    ).df()


def save_scene_input(
    db: Database,
    role: str,
    source: str,
    day: date,
    time: datetime | None,
    grid: Grid | None,
    fields: dict[str, np.ndarray],
    file_id: int,
) -> None:
    key = {"role": role, "source": source, "day": day, "time": time, "grid": grid.to_json() if grid else None}
    digest = digest_bytes(repr(key).encode(), *(fields[name].tobytes() for name in sorted(fields)))
    packed = io.BytesIO()
    np.savez_compressed(packed, allow_pickle=False, **fields)
    rows = pd.DataFrame({"day": [pd.Timestamp(day)]})
    same = {name: given for name, given in key.items() if name != "day"}
    part = Part.of(SCENE_INPUTS, file_id, rows, **same, fields=packed.getvalue(), digest=digest[:16])
    deliver(db, SCENE_INPUTS, [part])


def scene_inputs(db: Database) -> list[StoredInput]:
    rows = db.execute("SELECT role, source, day, time, grid, digest FROM scene_inputs ORDER BY time, digest").fetchall()
    return [
        StoredInput(role, source, day, time, Grid.from_json(grid) if grid else None, digest)
        for role, source, day, time, grid, digest in rows
    ]


def load_scene_fields(db: Database, stored: StoredInput) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(value(db, "SELECT fields FROM scene_inputs WHERE digest = ?", [stored.digest]))))


def calibration_sites(db: Database) -> dict[tuple[str, datetime | None], str]:
    """By satellite and time."""
    rows = db.execute("SELECT source, time, site FROM sara_scenes WHERE declined IS NULL").fetchall()
    return {(source, time): site for source, time, site in rows}


def load_overlaps(db: Database) -> list[tuple[date, str, str, np.ndarray]]:
    """The day, the two sensors, and the sums of 1, x, y, x², y² and xy."""
    rows = db.execute("SELECT day, seen, wanted, n, x, y, xx, yy, xy FROM aod_overlaps ORDER BY ALL").fetchall()
    return [(day, seen, wanted, np.array(sums)) for day, seen, wanted, *sums in rows]


def photometer_errors(db: Database, quality: str, timezone: str) -> dict[tuple[str, date], tuple[int, float]]:
    """By product and local day: the count of matches, and the sum of their squared errors.

    A product without grades of quality has only "best".
    """
    rows = db.execute(
        """SELECT product, time, (satellite - photometer) ** 2 FROM aod_matches
           QUALIFY quality = if(bool_or(quality = $1) OVER (PARTITION BY product), $1, 'best') ORDER BY ALL""",
        [quality],
    ).fetchall()
    errors: dict[tuple[str, date], tuple[int, float]] = {}
    for product, time, squared in rows:
        key = product, local_time(time, timezone).date()
        count, squares = errors.get(key, (0, 0.0))
        errors[key] = count + 1, squares + squared
    return errors
