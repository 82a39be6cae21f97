"""Each monitor's and each city's state in the network's latest hour."""

from datetime import date, datetime, timedelta
from functools import cache, partial

import numpy as np
import pandas as pd

from pm25core.analysis import pollutants
from pm25core.analysis.hours import HOUR, SILENT_HOURS, monitor_figures
from pm25core.companions import COMPANIONS
from pm25core.observations.city_means import city_figures, city_means, members_on
from pm25core.observations.network import RECENT_DAYS, hourly_monitors
from pm25core.observations.series import days_with_hours
from pm25core.observations.stations import load_monitors
from pm25core.pipeline.now.hourly_maps import hours_between, map_without_suspects, mapped_day, put_readings
from pm25core.slots import Slot
from pm25core.store.now import LatestHours, NowFiles, NowIndex, by_hour
from pm25core.workspace.open import Workspace


def with_latest_hours(workspace: Workspace, index: NowIndex, before: NowIndex | None) -> NowIndex:
    """The index with what the record says up to the network's hour. Maps that `before` has are not made again."""
    files = NowFiles(workspace.folder)
    sites = load_monitors(workspace.db)
    index = index.model_copy(update={"stations": files.put_table(sites), "hours": None})
    index.pollutant_hours = _put_pollutants(workspace, files)
    hour = workspace.network_hour()
    if hour is None or not index.patterns:
        return index
    last = Slot.of_hour(hour, workspace.timezone).day
    first = last - timedelta(RECENT_DAYS)
    with_eve = hours_between(workspace, first - timedelta(1), last, hour)
    rows = with_eve[with_eve["local_day"] >= pd.Timestamp(first)]
    days = {}
    for day in sorted(start.date() for start in rows["local_day"].unique()):
        name = index.patterns[min(max(day, min(index.patterns)), max(index.patterns))]
        earlier = before.days.get(day) if before else None
        days[day] = mapped_day(
            workspace, day, with_eve, sites.set_index("station_id"), (name, partial(files.maps, name)), earlier
        )
    pattern = partial(files.maps, name)  # the last day's
    monitors = _monitor_states(workspace, rows, hour)
    means = city_means(workspace.db, rows["day"].min().date(), date.max, "hour").rename(columns={"time": "time_utc"})
    # A town's wrong clock, or the only live feed in an outage: nothing tells which, so it is named and not used.
    ahead = means[(means["time_utc"] >= hour + SILENT_HOURS * HOUR) & (means["monitors"] > 1)]
    means = means[means["time_utc"].between(rows["time_utc"].min(), hour)]
    index.hours = LatestHours(
        hour_utc=hour,
        readings=put_readings(files, rows),
        monitors=files.put_table(monitors.drop_duplicates("station_id").drop(columns="city_id")),
        cities=files.put_table(_city_states(workspace, rows, monitors, means, hour).reset_index()),
        city_hours=files.put_table(means[["city_id", "time_utc", "monitor_mean"]]),
        ahead=files.put_table(ahead.drop_duplicates("city_id", keep="last")[["city_id", "time_utc", "monitor_mean"]]),
        days=days,
        trusted_map=map_without_suspects(workspace, with_eve, sites.set_index("station_id"), pattern, hour),
    )
    return index


def _put_pollutants(workspace: Workspace, files: NowFiles) -> str | None:
    """Of the last days on which any other pollutant came by the hour."""
    days = days_with_hours(workspace.db, COMPANIONS)
    if not days:
        return None
    first = days[-1] - timedelta(RECENT_DAYS + 1)
    return files.put_table(pollutants.city_hours(workspace.db, workspace.settings.standard, first, days[-1]))


def _monitor_states(workspace: Workspace, rows: pd.DataFrame, hour: datetime) -> pd.DataFrame:
    """A row for each monitor in each `city_id`: its `last` hour in use, and its `state`."""
    day = workspace.day_clock.time_of(hour).date()
    monitors = members_on(workspace.db, day).join(hourly_monitors(workspace.db, hour, day), "station_id", "inner")
    suspects = rows.loc[(rows["time_utc"] == hour) & rows["is_suspect"], "station_id"]
    states = {
        "withdrawn": monitors["why"] == "withdrawn",
        "stuck": monitors["why"] == "stuck",
        "faulty": monitors["why"].notna(),
        "suspect": monitors["station_id"].isin(suspects),
        "reporting": monitors["last"] == hour,
        "late": monitors["last"] > hour - SILENT_HOURS * HOUR,
    }
    state = np.select(list(states.values()), list(states), "silent")
    return monitors[["station_id", "city_id", "last"]].assign(state=state)


def _city_states(
    workspace: Workspace, rows: pd.DataFrame, monitors: pd.DataFrame, means: pd.DataFrame, hour: datetime
) -> pd.DataFrame:
    """By `city_id`: its own latest `time_utc`, and unless that is three hours old, its figures then.

    Those that start with `trusted_` are without suspect readings, and are not of an hour that one monitor has sent
    ahead of the city's others: nothing can yet show it wrong.
    """
    is_heard = monitors["last"] > hour - SILENT_HOURS * HOUR
    counts = monitors.assign(silent_monitors=~is_heard, late_monitors=monitors["state"] == "late").groupby("city_id")
    states = counts[["silent_monitors", "late_monitors"]].sum().assign(time_utc=counts["last"].max())
    recent = means[means["time_utc"] > hour - SILENT_HOURS * HOUR]
    current = recent.drop_duplicates("city_id", keep="last")
    is_alone = (recent["monitors"] == 1) & (recent.groupby("city_id")["monitors"].transform("max") > 1)
    witnessed = recent[~is_alone].drop_duplicates("city_id", keep="last")
    hours = by_hour(rows)
    trusted = by_hour(rows.assign(pm25=rows["pm25"].mask(rows["is_suspect"])))
    standard = workspace.settings.standard

    @cache
    def figures_at(own_hour: datetime, day: datetime) -> pd.DataFrame:
        without = monitor_figures(trusted[:own_hour], standard).assign(monitor_mean=trusted[:own_hour].iloc[-1])
        of_monitors = monitor_figures(hours[:own_hour], standard).join(without.add_prefix("trusted_"))
        return city_figures(workspace.db, of_monitors, day.date()).assign(trusted_time_utc=own_hour)

    def figures(own_hours: pd.DataFrame, pattern: str) -> pd.DataFrame:
        parts = (figures_at(*when).reindex(own["city_id"]) for when, own in own_hours.groupby(["time_utc", "day"]))
        return pd.concat([pd.DataFrame(), *parts]).filter(regex=pattern)

    today = means[means["day"] == rows["day"].max()].groupby("city_id")["monitor_mean"]
    current = current.set_index("city_id")[["monitor_mean", "monitors", "suspect_monitors"]].join(
        [figures(current, "^(?!trusted_)"), figures(witnessed, "^trusted_")]
    )
    current = current.assign(mean_today=today.mean(), hours_today=today.count()).fillna({"hours_today": 0})
    return states.join(current)
