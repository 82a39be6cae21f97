"""Applying the rules to some days' hours, and to their daily means, and storing what they find."""

from concurrent.futures import Executor
from datetime import timedelta
from typing import cast

import numpy as np
import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.dates import Span
from pm25core.observations.quality.rules import (
    CODE,
    DAYS,
    FAULTY,
    HOURS,
    RESTORED,
    SUSPECT,
    USUAL_DAYS,
    WITHDRAWN,
    SiteSeries,
    judge,
    judge_part_days,
)
from pm25core.observations.series import Hours, Sites, day_number, load_days
from pm25core.store.database import Database, append, registered, value

# In days: how far from a reading the values lie that its flag depends on.
HOURS_REACH = HOURS.block_days
DAYS_REACH = max(2 * DAYS.block_days, USUAL_DAYS)
# Suspect hours make their day suspect if they move its mean by this share, and by this many µg/m³.
_MOVED_SHARE = 0.25
_MOVED = 10
_IS_RESTORED = "kind IN ('stuck', 'faulty') AND undone_at IS NOT NULL AND NOT lapsed"
_KEY = ["station_id", "variable", "day", "time", "rule"]


def _to_judge(db: Database, sites: Sites, hours: Hours | None) -> list[SiteSeries]:
    """Each pollutant, without what a person has withdrawn."""
    if hours is None or not sites.placed.stop:
        return []
    values = {name: hours.values[name][:, sites.placed] for name in POLLUTANTS if name in hours.values}
    if withdrawn := _withdrawn_cells(db, sites, hours):
        values = {name: each.copy() for name, each in values.items()}
        for each in values.values():
            each[withdrawn] = np.nan
    return [
        SiteSeries(name, own, hours.days, HOURS, sites.witnesses, values.get("pm10") if name == "pm25" else None)
        for name, own in values.items()
    ]


class HourFlags:
    """Those of a span's hours, which `pool` works out meanwhile. `hours` reach beyond the span on each side."""

    def __init__(self, db: Database, sites: Sites, hours: Hours | None, span: Span, pool: Executor) -> None:
        self.hours = hours
        self.span = span
        self._sites = sites
        self._judged = [(series, pool.submit(judge, series)) for series in _to_judge(db, sites, hours)]

    def store(self, db: Database) -> dict[str, pd.DataFrame]:
        """Replace the span's flags, and return them by variable."""
        db.execute("DELETE FROM flags WHERE day BETWEEN ? AND ? AND time IS NOT NULL", self.span)
        flags = {}
        for series, judging in self._judged:
            found = judging.result()
            found["time"] = cast(Hours, self.hours).times[found["row"]]
            flags[series.variable] = _store(db, self._sites, series, found, self.span)
        return flags


def flag_days(db: Database, sites: Sites, span: Span) -> None:
    """Replace the flags of a span's daily means. Those within reach must be up to date."""
    db.execute("DELETE FROM flags WHERE day BETWEEN ? AND ? AND time IS NULL", span)
    loaded = span[0] - timedelta(DAYS_REACH), span[1] + timedelta(DAYS_REACH)
    days = np.arange(day_number(loaded[0]), day_number(loaded[1]) + 1)
    means = {variable: load_days(db, sites, loaded, variable) for variable in POLLUTANTS}
    whole = {variable: np.where(is_whole, values, np.nan) for variable, (values, is_whole) in means.items()}
    for variable, (values, is_whole) in means.items():
        if np.isnan(values).all():
            continue
        pm10 = whole["pm10"] if variable == "pm25" else None
        series = SiteSeries(variable, whole[variable], days, DAYS, sites.witnesses, pm10)
        _store(db, sites, series, judge(series), span)
        series = SiteSeries(variable, values, days, DAYS, sites.witnesses)
        _store(db, sites, series, judge_part_days(series, is_whole), span)
    _flag_days_by_their_hours(db, span)
    _flag_withdrawn_pollutants(db, span)


def _flag_withdrawn_pollutants(db: Database, span: Span) -> None:
    """Where a person withdrew one pollutant of a site, its days are faulty, whatever the rules found."""
    if not value(db, "SELECT 1 FROM withdrawals WHERE kind = 'station' AND variable IS NOT NULL LIMIT 1"):
        return
    withdrawn = """(
        SELECT DISTINCT own.station_id, own.variable, day, coalesce(value, as_read) AS value FROM site_days own JOIN (
            SELECT coalesce(site_id, subject) AS site, variable AS pollutant, first_day, last_day FROM withdrawals
            LEFT JOIN twins ON station_id = subject WHERE kind = 'station' AND undone_at IS NULL
        ) ON site = own.station_id AND (own.variable = pollutant OR starts_with(own.variable, pollutant || '_highest'))
        WHERE day BETWEEN $1 AND $2 AND day BETWEEN coalesce(first_day, day) AND coalesce(last_day, day)
    )"""
    same_day = "(station_id, variable, day) IN (SELECT (station_id, variable, day) FROM {})"
    db.execute(f"DELETE FROM flags WHERE time IS NULL AND {same_day.format(withdrawn)}", span)
    db.execute(f"INSERT INTO flags BY NAME SELECT *, '{FAULTY}' AS flag, '{WITHDRAWN}' AS rule FROM {withdrawn}", span)


def _withdrawn_cells(db: Database, sites: Sites, hours: Hours) -> tuple[np.ndarray, np.ndarray] | None:
    """What a person has withdrawn is neither judged nor a witness."""
    query = "SELECT station_id, day - DATE '1970-01-01' AS day FROM withdrawn_station_days WHERE day >= ? AND day <= ?"
    withdrawn = db.execute(query, hours.days[[0, -1]].astype("datetime64[D]").tolist()).df()
    if withdrawn.empty:
        return None
    withdrawn["column"] = sites.ids[sites.placed].get_indexer(withdrawn["station_id"])
    cells = withdrawn[withdrawn["column"] >= 0].merge(pd.DataFrame({"day": hours.days}).reset_index(names="row"))
    return cells["row"].to_numpy(), cells["column"].to_numpy()


def _store(db: Database, sites: Sites, series: SiteSeries, found: pd.DataFrame, span: Span) -> pd.DataFrame:
    """Add the span's part of what `judge` found. Where a person restored it, their word stands."""
    days = series.days[found["row"]]
    found = found.assign(
        station_id=sites.ids[found["column"]],
        variable=series.variable,
        day=days.astype("datetime64[D]"),
        value=series.values[found["row"], found["column"]],
    )[(days >= day_number(span[0])) & (days <= day_number(span[1]))]
    if found.empty:
        return found
    found = found.reset_index(drop=True)
    found.loc[_restored(db, found), "flag"] = RESTORED
    append(db, "flags", found.drop(columns=["row", "column"]).round({"around": 6}))
    return found


def _restored(db: Database, found: pd.DataFrame) -> list[int]:
    """The positions of the readings on days that a person restored, less any value that they cannot have seen."""
    if not value(db, f"SELECT 1 FROM withdrawals WHERE {_IS_RESTORED}"):
        return []
    with registered(db, "found", found.reindex(columns=_KEY).astype({"time": "datetime64[us]"}).reset_index()):
        rows = db.execute(
            f"""WITH restored AS (
                   SELECT number, coalesce(site_id, subject) AS site, variable, first_day, last_day, undone_at
                   FROM withdrawals LEFT JOIN twins ON station_id = subject WHERE {_IS_RESTORED}
               ), said AS (
                   SELECT number, own.day, own.time, held_out,
                          bool_or(taken_at <= undone_at) OVER (PARTITION BY number, value) AS was_seen
                   FROM (FROM delivered_values WHERE day BETWEEN $first AND $last) own
                   LEFT JOIN twins USING (station_id) JOIN files USING (file_id) JOIN restored
                   ON site = coalesce(site_id, station_id) AND restored.variable = own.variable
                      AND own.day BETWEEN restored.first_day AND restored.last_day
               )
               SELECT DISTINCT index FROM found JOIN restored
               ON site = station_id AND restored.variable = found.variable AND day BETWEEN first_day AND last_day
               ANTI JOIN (FROM said WHERE held_out IS NULL AND NOT was_seen) unseen
               ON unseen.number = restored.number AND unseen.day = found.day AND unseen.time IS NOT DISTINCT
               FROM found.time
               WHERE rule <> $code""",
            {"first": found["day"].min().date(), "last": found["day"].max().date(), "code": CODE},
        )
        return [position for (position,) in rows.fetchall()]


def _flag_days_by_their_hours(db: Database, span: Span) -> None:
    """A day that no rule has flagged takes the flag of its restored hours, or of suspect ones that move its mean."""
    db.execute(
        """INSERT INTO flags
           SELECT station_id, variable, day, NULL, flag, rule, value, without_suspects FROM site_days JOIN (
               SELECT station_id, variable, day, min(flag) AS flag, min(rule) AS rule FROM flags
               WHERE day BETWEEN $first AND $last AND flag IN ($restored, $suspect) AND time IS NOT NULL GROUP BY ALL
           ) USING (station_id, variable, day)
           JOIN (SELECT unnest($pollutants) AS variable, unnest($margins) AS margin) USING (variable)
           ANTI JOIN (FROM flags WHERE time IS NULL) USING (station_id, variable, day)
           WHERE day BETWEEN $first AND $last AND hours IS NOT NULL AND (flag = $restored
               OR coalesce(abs(value - without_suspects) > greatest($share * without_suspects, margin), true))""",
        {
            "first": span[0],
            "last": span[1],
            "restored": RESTORED,
            "suspect": SUSPECT,
            "share": _MOVED_SHARE,
            "pollutants": list(POLLUTANTS),
            "margins": [_MOVED / each.scale for each in POLLUTANTS.values()],
        },
    )
