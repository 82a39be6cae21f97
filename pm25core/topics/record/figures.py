"""The record as people read it: deliveries, withdrawals, and readings held out."""

from datetime import date
from typing import Any

import pandas as pd

from pm25core.clock import local_time
from pm25core.commands import undo_command, withdraw_file_command, withdraw_station_command
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.question import INDEX

_AS_ON_HIGH_GROUND = ("low", "below_neighbours")


@cached_per_snapshot
def deliveries(snapshot: Snapshot, text: Text) -> pd.DataFrame:
    """The latest first, with the `command` that withdraws each."""
    rows = snapshot.table("deliveries")[::-1]
    state = rows["void"].fillna("taken").mask(rows["void"].isna() & (rows["waiting"] > 0), "waiting")
    commands = [withdraw_file_command(snapshot.folder, row.name, [row.file_id]) for row in rows.itertuples()]
    return rows[["first_day", "last_day", "readings", "held_out"]].assign(
        number=rows["file_id"],
        file=rows["name"],
        taken_at=_local_minutes(snapshot, rows["taken_at"]),
        state=[text(f"record.state_{each}") for each in state],
        command=pd.Series(commands, rows.index, "str").where(rows["void"].isna()),
    )


@cached_per_snapshot
def withdrawals(snapshot: Snapshot, text: Text) -> pd.DataFrame:
    """The latest first, with the `command` that undoes each."""
    rows = snapshot.table("withdrawals")[::-1]
    in_force = rows["undone_at"].isna()
    state = rows["lapsed"].map({True: "lapsed", False: "undone"}).mask(in_force, "in_force")
    commands = [undo_command(snapshot.folder, number) for number in rows["number"]]
    return rows[["number", "first_day", "last_day"]].assign(
        what=[text(f"record.of_{row.kind}", name=_name(snapshot, row, text)) for row in rows.itertuples()],
        reason=[text.reason(row.reason_code) if pd.notna(row.reason_code) else row.reason for row in rows.itertuples()],
        made_at=_local_minutes(snapshot, rows["made_at"]),
        state=[text(f"record.state_{each}") for each in state],
        command=pd.Series(commands, rows.index, "str").where(in_force),
    )


def are_by_people(snapshot: Snapshot) -> pd.Series:
    """Of each withdrawal ever made: whether a person made it, and not the check of quality."""
    return snapshot.table("withdrawals")["kind"].isin(["file", "station"])


def withdrawals_touching(
    snapshot: Snapshot, first: date, last: date, text: Text, pollutant: str = "pm25"
) -> pd.DataFrame:
    """Those that shape a pollutant's figures of these days, in order: for closed days, those in force when closed."""
    rows = snapshot.table("withdrawals")
    if pollutant != INDEX:
        own = ["pm25", "pm10"] if pollutant == "pm25" else [pollutant]  # PM10 informs the maps
        rows = rows[rows["variable"].isna() | rows["variable"].isin(own)]
    closings = snapshot.table("closings")
    start = rows["first_day"].fillna(pd.Timestamp(first)).clip(lower=pd.Timestamp(first))
    end = rows["last_day"].fillna(pd.Timestamp(last)).clip(upper=pd.Timestamp(last))

    def in_force_on(day: pd.Timestamp, made_at: pd.Timestamp, undone_at: pd.Timestamp) -> bool:
        closed_at = closings.loc[closings["through"] >= day, "closed_at"].min()
        return pd.isna(undone_at) if pd.isna(closed_at) else made_at <= closed_at and not undone_at <= closed_at

    shaping = [
        row.Index
        for row in rows[start <= end].itertuples()
        if any(in_force_on(day, row.made_at, row.undone_at) for day in (start[row.Index], end[row.Index]))
    ]
    return withdrawals(snapshot, text).loc[shaping]


@cached_per_snapshot
def held_out_readings(snapshot: Snapshot, text: Text) -> pd.DataFrame:
    """By station, cause and month. Those that a later value merely took over from come last."""
    rows = snapshot.table("held_out_readings")
    rows = rows.sort_values("why", key=lambda why: why.isin(["superseded", "replaced", "misread"]), kind="stable")
    names = {why: text(f"record.why_{why}") for why in rows["why"].unique()}
    return rows.assign(
        monitor=rows["station_id"].map(snapshot.sites["label"]).fillna(rows["station_id"]),
        reason=rows["why"].map(names),
    )


@cached_per_snapshot
def suspects(snapshot: Snapshot, has_elevation: bool, text: Text) -> pd.DataFrame:
    """With the `command` that withdraws each one's doubtful days, unless it `needs_elevation` to be judged."""
    rows = snapshot.table("suspect_monitors").join(snapshot.stations[["label", "city_id"]], on="station_id")
    rows = rows.sort_values("last_day", ascending=False, kind="stable", ignore_index=True)
    needs_elevation = rows["reason"].isin(_AS_ON_HIGH_GROUND) & (not has_elevation)
    commands = [
        withdraw_station_command(snapshot.folder, row.station_id, row.first_day.date(), row.last_day.date())
        for row in rows.itertuples()
    ]
    return rows.assign(
        reason=[text.name("suspect", each) for each in rows["reason"]],
        monitor=rows["label"],
        city=rows["city_id"].map(snapshot.city_labels).astype("str").fillna(text("map.outside_region")),
        needs_elevation=needs_elevation,
        command=pd.Series(commands, rows.index, "str").mask(needs_elevation),
    )


def with_pollutant(monitor: str, pollutant: str | None, text: Text) -> str:
    return f"{monitor} · {text.name('variable', pollutant)}" if pollutant else monitor


def _name(snapshot: Snapshot, withdrawal: Any, text: Text) -> str:
    if withdrawal.kind == "file":
        return str(withdrawal.subject)
    label = snapshot.sites["label"].get(withdrawal.subject, withdrawal.subject)
    is_of_one = withdrawal.kind == "station" and pd.notna(withdrawal.variable)  # a spell's reason names its own
    return with_pollutant(label, withdrawal.variable if is_of_one else None, text)


def _local_minutes(snapshot: Snapshot, instants: pd.Series) -> list[str]:
    return [f"{local_time(each.to_pydatetime(), snapshot.settings.region.timezone):%F %H:%M}" for each in instants]
