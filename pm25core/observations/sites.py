"""Keeping the stations' roles and shared sites in step with the record and the settings."""

from dataclasses import replace
from datetime import date

import numpy as np
from scipy.spatial import KDTree

from pm25core.clock import utc_now
from pm25core.config.stations import OFFICIAL, StationSettings
from pm25core.observations import stations
from pm25core.observations.record.in_force import unsettle_sites
from pm25core.observations.record.withdrawals import Withdrawal, load_withdrawals, save_withdrawals
from pm25core.readers.shapes import Feed
from pm25core.reasons import Reason
from pm25core.sites import is_local_id
from pm25core.store.database import Database, get_meta, set_meta
from pm25core.store.rows import Row, records

_SAME_SITE_KM = 0.15
_FURTHEST_MOVE_KM = 25  # beyond which a short id, or a name, is another town's station


def settle_sites(db: Database, settings: StationSettings) -> int:
    """Assign roles, join twins, and mark the days of what changed. Returns how many sites are shared, if news."""
    if get_meta(db, stations.SETTLED_FOR) == settings.model_dump_json():
        return 0
    set_meta(db, stations.SETTLED_FOR, settings.model_dump_json())
    _assign_roles(db, settings)
    shared_sites = _join_twins(db)
    unsettle_sites(db, stations.take_changed(db), date.min, date.max)
    return shared_sites


def withdraw_returned(db: Database) -> list[Withdrawal]:
    """A withdrawn monitor whose id turns up at another place may be the same instrument, so it stays out too.

    That is a withdrawal of its own, which a person can undo, and which lapses with the first. Returns the new ones.
    """
    withdrawals = load_withdrawals(db)
    if not any(each.kind == "station" for each in withdrawals):
        return []
    followers = {(each.subject, each.reason_code): each for each in withdrawals if each.kind == "station"}
    new: list[Withdrawal] = []
    changed = []
    for found in _later_namesakes(db):
        first = withdrawals[found["number"] - 1]
        reason = Reason("returned_elsewhere", station=first.subject, number=first.number)
        follower = followers.get((found["station_id"], reason.stored))
        is_another = is_local_id(found["given_id"], found["name"]) and (found["km"] or np.inf) > _FURTHEST_MOVE_KM
        if not (follower or first.undone_at or is_another):
            number = len(withdrawals) + len(new) + 1
            about = {"subject": found["station_id"], "reason": reason, "reason_code": reason.stored}
            new.append(replace(first, number=number, made_at=utc_now(), **about))
        elif follower and first.undone_at and not follower.undone_at:
            changed.append(replace(follower, undone_at=utc_now(), lapsed=True))
    save_withdrawals(db, new + changed)
    for each in new + changed:
        unsettle_sites(db, [each.subject], date.min, date.max)
    return new


def _later_namesakes(db: Database) -> list[Row]:
    """For each person's withdrawal of a station: those with its id that were first described after it."""
    return records(
        db,
        """SELECT number, later.station_id, later.given_id, coalesce(later.name, '') AS name,
                  sqrt((later.x_km - own.x_km) ** 2 + (later.y_km - own.y_km) ** 2) AS km
           FROM withdrawals JOIN stations own ON own.station_id = subject
           JOIN stations later ON lower(later.given_id) = lower(own.given_id) AND later.station_id <> own.station_id
           JOIN (SELECT station_id, min(coalesce(file_id, 0)) AS since FROM delivered_stations GROUP BY ALL)
               described ON described.station_id = later.station_id
           WHERE kind = 'station' AND reason_code IS NULL AND since > last_file_id ORDER BY number, later.station_id""",
    )


def _assign_roles(db: Database, settings: StationSettings) -> None:
    known = stations.load_stations(db)
    roles = [
        settings.role_of(row.station_id) or settings.role_of(row.given_id) or row.listed_role
        for row in known.fillna({"listed_role": OFFICIAL}).itertuples()
    ]
    stations.set_roles(db, known[["station_id"]].assign(role=roles)[known["role"] != roles])


def _join_twins(db: Database) -> int:
    """Stations at one place in different feeds are one site, which must not count twice. Returns how many, if news.

    An aggregator also repeats a station within its own feed, under the ids of its location and of its sensors.
    """
    known = stations.load_reporting_stations(db)
    ids = known["station_id"].tolist()
    feeds = known["feed"].tolist()
    km = known[["x_km", "y_km"]].to_numpy(float)
    pairs = KDTree(km).query_pairs(_SAME_SITE_KM) if len(km) else set()
    sites: dict[str, str] = {}
    for better, worse in sorted(pairs, key=lambda pair: (pair[1], np.hypot(*km[pair[0]] - km[pair[1]]), pair[0])):
        if ids[worse] not in sites and (feeds[better] < feeds[worse] or feeds[worse] == Feed.AGGREGATOR):
            sites[ids[worse]] = sites.setdefault(ids[better], ids[better])
    return len(set(sites.values())) if stations.save_twins(db, sites) else 0
