"""How each monitor has worked in a year, and the evidence for what was flagged."""

import pandas as pd

from pm25core.present.freshness import FRESH_DAYS
from pm25core.standards.completeness import days_a_sample
from pm25core.topics.monitors.standing import MonitorStandings

STATES = ("silent", "faulty", "withdrawn", "suspect", "incomplete", "sound")  # the gravest first
_DAYS = {
    "faulty": ("stuck", "faulty"),
    "withdrawn": ("withdrawn",),
    "flagged": ("flagged",),
    "short": ("too_few_hours", "no_hours"),
}
_LONGEST_GAP_DAYS = 3  # within one spell


def health(answer: MonitorStandings) -> pd.DataFrame:
    """For each monitor: its `state`, its `last_day` with any reading, and its days of each kind, like `faulty_days`."""
    monitors = answer.monitors
    days = answer.days
    by_monitor = days.groupby("station_id")
    counts = {f"{kind}_days": days["status"].isin(statuses) for kind, statuses in _DAYS.items()}
    rows = pd.DataFrame(counts).groupby(days["station_id"]).sum().loc[monitors.index]
    rows = rows.assign(last_day=by_monitor["day"].max(), interval=by_monitor["day"].agg(days_a_sample))
    found = evidence(answer)
    states = {
        "silent": (pd.Timestamp(answer.last_day) - rows["last_day"]).dt.days >= FRESH_DAYS + rows.pop("interval"),
        "faulty": rows.index.isin(found.loc[found["flag"] == "faulty", "station_id"].unique()),
        "withdrawn": rows["withdrawn_days"] > 0,
        "suspect": (monitors["suspect_days"] > 0)
        | rows.index.isin(found.loc[found["of"] != "hour", "station_id"].unique()),
        "incomplete": ~monitors["complete"] & (answer.last_day == answer.year.last),
    }
    state = pd.Series("sound", rows.index).case_when([(chosen, name) for name, chosen in states.items()])
    return rows.assign(state=state)


def evidence(answer: MonitorStandings) -> pd.DataFrame:
    """A row for each spell of one `flag` and `rule` at a monitor, the latest first.

    It is `of` hours or days, or of days against the map. It has its `readings`, and in the standard's unit the middle
    `value` of those and of the level `around` them.
    """
    snapshot, year, pollutant = answer.snapshot, answer.year, answer.question.pollutant
    flags = snapshot.rows_between("flags", year.first, year.last)
    flags = flags[(flags["variable"] == pollutant) & flags["station_id"].isin(answer.monitors.index)]
    flags = flags[flags["rule"] != "withdrawn"]
    flags = flags.assign(of=flags["time"].isna().map({True: "day", False: "hour"}))
    kinds = ["station_id", "flag", "rule", "of"]
    flags["spell"] = flags.groupby(kinds)["day"].diff().dt.days > _LONGEST_GAP_DAYS  # where one starts
    flags["spell"] = flags.groupby(kinds)["spell"].cumsum()
    spells = flags.groupby([*kinds, "spell"], as_index=False).agg(
        first_day=("day", "min"),
        last_day=("day", "max"),
        readings=("day", "size"),
        value=("value", "median"),
        around=("around", "median"),
    )
    spells[["value", "around"]] /= snapshot.standard.stored_per_unit(pollutant)
    if pollutant == "pm25":
        spells = pd.concat([spells, _against_the_map(answer)])
    return spells.sort_values(["last_day", "station_id"], ascending=[False, True], ignore_index=True)


def _against_the_map(answer: MonitorStandings) -> pd.DataFrame:
    rows = answer.snapshot.table("suspect_monitors").dropna(subset="estimate_mean")
    year = answer.year
    is_within = (rows["first_day"] <= pd.Timestamp(year.last)) & (rows["last_day"] >= pd.Timestamp(year.first))
    rows = rows[is_within & rows["station_id"].isin(answer.monitors.index)]
    names = {"reason": "rule", "days": "readings", "measured_mean": "value", "estimate_mean": "around"}
    return rows[["station_id", "first_day", "last_day", *names]].rename(columns=names).assign(flag="noted", of="map")
