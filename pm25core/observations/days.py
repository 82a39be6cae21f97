"""How hours make up a day: by which clock, and how many it takes."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import pandas as pd

from pm25core.clock import standard_offset, utc_of
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.in_force import unsettle_days
from pm25core.observations.record.kinds import VALUES
from pm25core.standards import Standard
from pm25core.store.database import Database, registered, transaction


@dataclass(frozen=True)
class DayClock:
    """The region's clock; or its standard time all year, as some standards ask. Instants are UTC, without a zone."""

    timezone: str
    standard_time: bool

    def shows(self, instants: pd.DatetimeIndex) -> pd.DatetimeIndex:
        if not self.standard_time:
            return instants.tz_localize("UTC").tz_convert(self.timezone).tz_localize(None)
        return instants + pd.to_timedelta([standard_offset(each, self.timezone) for each in instants.to_pydatetime()])

    def time_of(self, instant: datetime) -> datetime:
        return self.shows(pd.DatetimeIndex([instant]))[0].to_pydatetime()

    def instant_of(self, day: date, hour: int) -> datetime:
        if not self.standard_time:
            return utc_of(day, hour, self.timezone)
        shown = datetime.combine(day, time(hour))
        return shown - standard_offset(shown, self.timezone)

    def dated(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A reader's rows, whose `day` is by the region's clock, with each hour in its day."""
        if not (self.standard_time and rows["time_utc"].count()):
            return rows
        codes, hours = pd.factorize(rows["time_utc"])
        days = self.shows(hours).normalize().to_numpy().astype(rows["day"].dtype)
        return rows.assign(day=rows["day"].mask(codes >= 0, days[codes]))


def follow_standard(db: Database, standard: Standard, timezone: str) -> None:
    """If the standard's rule for a day is not the one in use, mark the open days to be worked out again under it."""
    wanted = standard.completeness.hours_per_day, standard.days_in_standard_time, standard.peak_rules
    (in_use,) = db.execute("SELECT hours_per_day, standard_time, peak_rules FROM day_rule").fetchall()
    if in_use == wanted:
        return
    with transaction(db):
        db.execute("UPDATE day_rule SET hours_per_day = ?, standard_time = ?, peak_rules = ?", wanted)
        unsettle_days(db, closed_through(db) + timedelta(1))
        if in_use[1] != wanted[1]:
            refile_hours(db, DayClock(timezone, standard.days_in_standard_time))


def refile_hours(db: Database, clock: DayClock) -> None:
    """Put each hour of the open days in its day by this clock. One that falls to a closed day waits."""
    closed = closed_through(db)
    query = "SELECT DISTINCT day AS was, time FROM delivered_values WHERE day > ? AND time IS NOT NULL"
    hours = db.execute(query, [closed]).df()
    hours["now"] = clock.shows(pd.DatetimeIndex(hours["time"])).normalize()
    with registered(db, "moved", hours[hours["was"] != hours["now"]]):
        db.execute(
            """UPDATE delivered_values own SET day = now, held_out = if(now <= ?, 'waiting', held_out)
               FROM moved WHERE own.time = moved.time AND own.day = was""",
            [closed],
        )
        db.execute("INSERT INTO unsettled_days SELECT DISTINCT ?, unnest([was, now]), true FROM moved", [VALUES.table])
