"""The one path from the record to the means, for the days on which anything has changed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import chain, pairwise

from pm25core.companions import POLLUTANTS
from pm25core.config import Settings
from pm25core.dates import Span
from pm25core.observations.days import DayClock
from pm25core.observations.peaks import refresh_peaks
from pm25core.observations.quality.flags import DAYS_REACH, HOURS_REACH, HourFlags, flag_days
from pm25core.observations.quality.rules import CODE
from pm25core.observations.quality.spells import number_spells
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.in_force import Changes, settle_rows, take_unsettled_days
from pm25core.observations.record.withdrawals import Withdrawal, refresh_withdrawn_days
from pm25core.observations.series import Sites, days_with_hours, load_hours, spans_of
from pm25core.observations.site_means import refresh_site_days
from pm25core.observations.sites import settle_sites, withdraw_returned
from pm25core.store.database import Database, value

_CELLS_AT_ONCE = 5_000_000  # of a table of times by sites; each may cost a scan of a whole long file's rows
_LEAST_DAYS_AT_ONCE = 10


@dataclass(frozen=True)
class Settled:
    changes: Changes
    shared_sites: int  # sites under several ids, if that is news
    withdrawn: list[Withdrawal] = field(default_factory=list)  # by the product itself: new, or longer
    codes: int = 0  # more readings that stand for no value


def settle(db: Database, settings: Settings) -> Settled:
    """The caller opens the transaction. What a kill interrupts stays marked, and is settled the next time."""
    shared_sites = settle_sites(db, settings.stations)
    returned = withdraw_returned(db)
    changes = settle_rows(db)
    days = take_unsettled_days(db)
    if not days:
        return Settled(changes, shared_sites, returned)
    hidden_before, codes_before = _count_hidden(db)
    refresh_withdrawn_days(db, days)
    sites = Sites(db)
    _settle_hours(db, sites, _open_spans(db, days, HOURS_REACH, 24 * len(sites.ids)))
    for span in _open_spans(db, days, HOURS_REACH + DAYS_REACH, len(sites.ids)):
        flag_days(db, sites, span)
    # A day's windows reach into the days beside it.
    _settle_peaks(db, sites, settings, _open_spans(db, days, HOURS_REACH + DAYS_REACH + 1, 24 * len(sites.ids)))
    spells = number_spells(db)
    hidden, codes = _count_hidden(db)
    changes += Changes(added=max(hidden_before - hidden, 0), taken_out=max(hidden - hidden_before, 0))
    return Settled(changes, shared_sites, returned + spells, max(codes - codes_before, 0))


def add_closed_peaks(db: Database, settings: Settings) -> None:
    """For the closed days of a workspace whose earlier format had no peaks."""
    days = days_with_hours(db, POLLUTANTS, (date.min, closed_through(db)))
    sites = Sites(db)
    _settle_peaks(db, sites, settings, list(spans_of(days, 0, _days_at_once(24 * len(sites.ids)))))


def _settle_peaks(db: Database, sites: Sites, settings: Settings, spans: list[Span]) -> None:
    clock = DayClock(settings.region.timezone, settings.standard.days_in_standard_time)
    for span in spans:
        refresh_peaks(db, sites, span, settings.standard, clock)


def _settle_hours(db: Database, sites: Sites, spans: list[Span]) -> None:
    """One span is judged in another thread while the database stores the last and loads the next."""
    reach = timedelta(HOURS_REACH)
    with ThreadPoolExecutor(1) as pool:
        started = (
            HourFlags(db, sites, load_hours(db, sites, (first - reach, last + reach)), (first, last), pool)
            for first, last in spans
        )
        for flags, _ in pairwise(chain(started, [None])):
            if flags:
                refresh_site_days(db, sites, flags.hours, flags.store(db), flags.span)


def _open_spans(db: Database, days: list[date], reach: int, cells_a_day: int) -> list[Span]:
    first_open = closed_through(db) + timedelta(1)
    spans = spans_of(days, reach, _days_at_once(cells_a_day))
    return [(max(first, first_open), last) for first, last in spans if last >= first_open]


def _days_at_once(cells_a_day: int) -> int:
    return max(_CELLS_AT_ONCE // max(cells_a_day, 1), _LEAST_DAYS_AT_ONCE)


def _count_hidden(db: Database) -> tuple[int, int]:
    """The readings of PM2.5 in force that are withdrawn or faulty; and of those, the codes for no value."""
    hidden = value(
        db,
        """SELECT (SELECT sum(coalesce(hours, 1) + faulty_hours) FROM site_days WHERE variable = 'pm25')
                - (SELECT coalesce(sum(coalesce(hours, 1)), 0) FROM counted_days WHERE variable = 'pm25')""",
    )
    return int(hidden or 0), value(db, "SELECT count(*) FROM flags WHERE rule = ?", [CODE])
