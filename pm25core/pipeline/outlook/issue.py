"""Issuing the outlook, if anything that it knows has changed, and scoring the earlier ones."""

from datetime import timedelta

import numpy as np
import pandas as pd

from pm25core.advice import LEAST_REPLAYED_DAYS, usual_warnings
from pm25core.analysis.outlook import judge, level_of, skill_by_lead
from pm25core.analysis.warning_record import ReplayedMornings, record_of, with_best_probability
from pm25core.fingerprint import Fingerprint, digest_bytes
from pm25core.models.forecast.features import group_means
from pm25core.models.forecast.panel import Panel
from pm25core.models.hourly import Hourly
from pm25core.observations.city_means import city_means, members_on
from pm25core.observations.corroboration import corroborated_means, within_witnesses
from pm25core.observations.quality.witnesses import Witnesses
from pm25core.observations.stations import load_monitors, under_site_ids
from pm25core.pipeline.now.patterns import Patterns
from pm25core.pipeline.outlook.forecast import (
    cities_from_maps,
    forecast_maps,
    forecast_monitors,
    unforecast_shares,
    witnessed_by_day,
)
from pm25core.pipeline.outlook.history import History, Issue, history_at, latest_issue
from pm25core.store import forecasts
from pm25core.store.now import NowFiles, Outlook
from pm25core.workspace.open import Workspace

METHOD = 3
_SCORED = timedelta(365)
_SHOWN = timedelta(7)


def issue_outlook(workspace: Workspace, patterns: Patterns, before: Outlook | None) -> Outlook | None:
    """None while there is no reading."""
    db = workspace.db
    issue = latest_issue(workspace)
    if issue is None:
        return None
    sites = load_monitors(db).set_index("station_id")
    members = members_on(db, issue.today)
    members = members[members["station_id"].isin(sites.index)]
    history = history_at(workspace, issue, sites)
    standard = workspace.settings.standard
    own_rules = [rule for rule in workspace.settings.warnings if not rule.is_measured]
    rules = list(own_rules or usual_warnings(standard, issue.today))
    inputs = Fingerprint.of(
        "outlook",
        METHOD,
        model=Hourly.method,
        issued=issue.time_utc,
        known=[_digest(history.as_read), _digest(history.trusted)],
        lacks_today=history.lacks_today.tolist(),
        members=members.to_numpy().tolist(),
        maps=patterns.paths(issue.today),
        rules=[rule.model_dump() for rule in rules],
        own_rules=bool(own_rules),
        limit=standard.edition_on(issue.today).exceeded_from,
    ).key
    files = NowFiles(workspace.folder)
    if before and before.inputs == inputs and files.is_whole(*before.files):
        return before

    groups = _groups(members, sites)
    found = forecast_monitors(history, issue, groups)
    rows = pd.concat(found.rows, ignore_index=True)
    if rows.empty:
        return None
    states = pd.DataFrame({"is_current": history.is_current, "is_suspect": history.is_suspect(1)}, sites.index)
    suspects = sites.index[states["is_suspect"]]
    maps = forecast_maps(patterns, issue, sites, rows, suspects)
    trusted = rows[(rows["kind"] == "monitor") & ~rows["place"].isin(suspects)]
    has_both = len(suspects) and trusted["day"].nunique() == len(issue.days)
    rows = pd.concat([rows, *cities_from_maps(unforecast_shares(patterns, rows), issue, maps)], ignore_index=True)
    corroborated = _of_cities(patterns, issue, sites, pd.concat(found.corroborated, ignore_index=True), rows)
    measured = _measured(workspace, issue, history, sites)
    mornings = ReplayedMornings.of(pd.concat(found.advised_on), witnessed_by_day(history.trusted, groups), rules)
    if not own_rules:
        rules = with_best_probability(rules, mornings)
    advised = judge(rules, corroborated, measured.pivot(index="day", columns="place", values="corroborated")).regional
    grade = advised.rule.grade if advised else None
    forecasts.save_issue(
        db, issue.time_utc, issue.today, inputs, METHOD, grade, _with_persistence(rows, history, measured, issue)
    )
    return Outlook(
        inputs=inputs,
        issued_utc=issue.time_utc,
        today=issue.today,
        hours_known=issue.hours,
        history_days=int(np.isfinite(history.as_read.pm25).any(axis=1).sum()),
        weather=found.weather,
        has_weather=bool(history.as_read.weather),
        learned=found.learned,
        uses_fires=found.uses_fires,
        rules=rules,
        records=[record_of(rules, mornings, level) for level in sorted({level_of(rule, rules) for rule in rules})],
        forecasts=files.put_table(rows),
        corroborated=files.put_table(corroborated),
        evidence=files.put_table(members.join(states, on="station_id")[members["station_id"].isin(rows["place"])]),
        measured=files.put_table(measured),
        maps=files.put_maps(maps),
        trusted_maps=files.put_maps(forecast_maps(patterns, issue, sites, trusted)) if has_both else None,
        skill=files.put_table(_skill(workspace, issue, pd.concat(found.replayed))),
    )


def _digest(panel: Panel) -> list[object]:
    mornings = [panel.mornings.so_far, panel.mornings.latest, panel.mornings.counts] if panel.mornings else []
    arrays = [panel.km, panel.pm25, *panel.weather.values(), *mornings, *([] if panel.fires is None else [panel.fires])]
    return [list(panel.sites), list(panel.weather), digest_bytes(*(array.tobytes() for array in arrays))]


def _groups(members: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    """Of each site and city, whether it counts there."""
    columns, cities = pd.factorize(members["city_id"], sort=True)
    rows = sites.index.get_indexer(members["station_id"])
    counts = np.zeros((len(sites), len(cities)), bool)
    counts[rows[rows >= 0], columns[rows >= 0]] = True
    return pd.DataFrame(counts, sites.index, cities)


def _of_cities(
    patterns: Patterns, issue: Issue, sites: pd.DataFrame, corroborated: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    """The corroborated forecasts of every city: one without a current monitor has the mean of a map of the others'."""
    shares = unforecast_shares(patterns, corroborated)
    mapped = []
    if len(shares):
        maps = forecast_maps(patterns, issue, sites, corroborated if len(corroborated) else rows)
        mapped = cities_from_maps(shares, issue, maps)
    return pd.concat([corroborated[corroborated["kind"] == "city"], *mapped], ignore_index=True)


def _measured(workspace: Workspace, issue: Issue, history: History, sites: pd.DataFrame) -> pd.DataFrame:
    """The cities' means of the week before, as `Outlook.measured`."""
    means = city_means(workspace.db, issue.today - _SHOWN, issue.today - timedelta(1))
    means = means.rename(columns={"city_id": "place", "monitor_mean": "pm25"}).assign(corroborated=np.nan)
    witnesses = Witnesses(history.as_read.km)
    for start, own in means.groupby("day"):
        position = history.origin + 1 - (issue.today - start.date()).days
        members = under_site_ids(workspace.db, members_on(workspace.db, start.date()))
        groups = _groups(members, sites).reindex(columns=own["place"], fill_value=False).to_numpy()
        as_read, trusted = (panel.pm25[[max(position, 0)]] for panel in (history.as_read, history.trusted))
        held = within_witnesses(as_read, trusted, witnesses)
        earlier = history.as_read.pm25[: max(position, 0)]
        # As a change to the mean, so that a closed day's stays the one that counts.
        change = corroborated_means(as_read, held, groups, witnesses, earlier) - group_means(as_read, groups)
        means.loc[own.index, "corroborated"] = own["pm25"] + change[0]
    return means[["place", "day", "pm25", "corroborated"]]


def _with_persistence(rows: pd.DataFrame, history: History, measured: pd.DataFrame, issue: Issue) -> pd.DataFrame:
    """Each place's mean of the last whole day."""
    of_monitors = pd.Series(history.as_read.pm25[history.origin], history.as_read.sites)
    of_cities = measured[measured["day"] == pd.Timestamp(issue.today - timedelta(1))].set_index("place")["pm25"]
    places = rows["place"]
    return rows.assign(persistence=places.map(of_monitors).where(rows["kind"] == "monitor", places.map(of_cities)))


def _skill(workspace: Workspace, issue: Issue, replayed: pd.DataFrame) -> pd.DataFrame:
    threshold = workspace.settings.standard.edition_on(issue.today).exceeded_from
    span = issue.today - _SCORED, issue.today - timedelta(1)
    outcomes = city_means(workspace.db, *span).set_index(["city_id", "day"])["monitor_mean"].rename("measured")
    scored = forecasts.first_city_forecasts(workspace.db, *span).join(outcomes, on=["place", "day"])
    tables = [skill_by_lead(scored, threshold).assign(kind="issued")]
    if replayed["day"].nunique() >= LEAST_REPLAYED_DAYS:
        # The ranges were fitted to these very errors, so their coverage would say nothing.
        tables.append(skill_by_lead(replayed, threshold).assign(kind="replayed", coverage=np.nan, top_coverage=np.nan))
    return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
