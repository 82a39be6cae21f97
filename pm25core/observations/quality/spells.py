"""A site's spell of faulty readings is a numbered withdrawal, which a person can undo."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Literal

from pm25core.clock import utc_now
from pm25core.companions import POLLUTANTS
from pm25core.observations.quality.rules import CODE, FAULTY, WITHDRAWN
from pm25core.observations.record.closing import closed_through
from pm25core.observations.record.withdrawals import Withdrawal, load_withdrawals, save_withdrawals
from pm25core.reasons import Reason
from pm25core.store.database import Database
from pm25core.store.rows import Row, records

_LONGEST_GAP_DAYS = 3  # samplers run one day in three
_REASONS = {"spike": "faulty_spike", "zero": "faulty_zero", "thousandths": "faulty_thousandths"}


def number_spells(db: Database) -> list[Withdrawal]:
    """Bring the withdrawals into line with the flags. Returns those that are new, or have grown."""
    withdrawals = load_withdrawals(db)
    first_open = closed_through(db) + timedelta(1)
    unmatched = defaultdict(list)
    for each in withdrawals:
        if each.is_a_spell and not each.undone_at and each.overlaps(first_open, date.max):
            unmatched[each.subject, each.variable].append(each)
    numbers = iter(range(len(withdrawals) + 1, 2**31))
    changed = []
    news = []
    for spell in _spells(db, first_open):
        alike = unmatched[spell["subject"], spell["variable"]]
        before = next((each for each in alike if each.overlaps(spell["first_day"], spell["last_day"])), None)
        number, made_at = (before.number, before.made_at) if before else (next(numbers), utc_now())
        found = _as_withdrawal(spell, number, made_at)
        if before:
            alike.remove(before)
        if found != before:
            changed.append(found)
        if not before or (found.first_day, found.last_day) != (before.first_day, before.last_day):
            news.append(found)
    save_withdrawals(db, changed + [_ended(each, first_open) for alike in unmatched.values() for each in alike])
    return news


def _ended(spell: Withdrawal, first_open: date) -> Withdrawal:
    """One that no open day bears out any longer. Its closed days stay out."""
    if spell.first_day and spell.first_day < first_open:
        return replace(spell, last_day=first_open - timedelta(1))
    return replace(spell, undone_at=utc_now(), lapsed=True)


def _spells(db: Database, first_open: date) -> list[Row]:
    """Those that reach an open day, each under the rule that flagged most of it. A code for no value is no fault."""
    return records(
        db,
        """WITH faults AS (FROM flags WHERE flag = $faulty AND rule NOT IN ($code, $withdrawn)),
           starts AS (
               SELECT *, coalesce(day - lag(day) OVER (PARTITION BY station_id, variable ORDER BY day) > $gap, true)
               AS starts
               FROM (SELECT DISTINCT station_id, variable, day FROM faults)
           ), by_rule AS (
               SELECT station_id, variable, spell, rule, min(day) AS first_day, max(day) AS last_day,
                      count(*) AS readings, quantile_disc(value, 0.5) AS value, median(around) AS around
               FROM faults JOIN (
                   SELECT *, sum(starts::INTEGER) OVER (PARTITION BY station_id, variable ORDER BY day) AS spell
                   FROM starts
               ) USING (station_id, variable, day) GROUP BY ALL
           )
           SELECT station_id AS subject, variable, min(first_day) AS first_day, max(last_day) AS last_day,
                  unnest(arg_max({'rule': rule, 'value': value, 'around': around}, (readings, rule)))
           FROM by_rule GROUP BY station_id, variable, spell HAVING max(last_day) >= $first_open
           ORDER BY first_day, subject, variable DESC""",
        {"faulty": FAULTY, "code": CODE, "withdrawn": WITHDRAWN, "gap": _LONGEST_GAP_DAYS, "first_open": first_open},
    )


def _as_withdrawal(spell: Row, number: int, made_at: datetime) -> Withdrawal:
    pollutant = POLLUTANTS[spell["variable"]]
    if spell["rule"] == "stuck" and pollutant.is_gas:
        reason = Reason("gas_stuck_at", value=round(spell["value"], 3), unit=pollutant.unit)
    elif spell["rule"] == "thousandths" and pollutant.is_gas:
        reason = Reason("gas_thousandths", value=spell["value"], usual=round(spell["around"], 1), unit=pollutant.unit)
    elif spell["rule"] == "stuck":
        reason = Reason("stuck_at", value=spell["value"])
    else:
        reason = Reason(_REASONS[spell["rule"]], value=round(spell["value"], 3), around=round(spell["around"]))
    if pollutant.name != "pm25":
        reason = Reason("of_pollutant", pollutant=pollutant.name.upper(), reason=reason)
    kind: Literal["stuck", "faulty"] = "stuck" if spell["rule"] == "stuck" else "faulty"
    span = spell["first_day"], spell["last_day"]
    return Withdrawal(
        number, kind, spell["subject"], [], *span, reason, made_at, reason.stored, variable=spell["variable"]
    )
