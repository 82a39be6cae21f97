"""Changing the region's name, its targets and its stations' roles. The rest of region.toml stays as it was written."""

import glob
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from pm25core.clock import local_today
from pm25core.config import SETTINGS_FILE, Settings, inline_table
from pm25core.config.stations import StationSettings
from pm25core.errors import UsageError
from pm25core.observations.settle import Settled
from pm25core.pipeline.amend.withdraw import station_called
from pm25core.reasons import Reason
from pm25core.store.database import transaction, value
from pm25core.store.layout import write_bytes
from pm25core.store.snapshot import city_called, city_labels
from pm25core.workspace.open import Workspace

_LONGEST_NAME = 100


def rename(workspace: Workspace, name: str) -> None:
    if not 0 < len(name := " ".join(name.split())) <= _LONGEST_NAME:
        raise UsageError(Reason("name_length", most=_LONGEST_NAME))
    _save(workspace, "region", {"name": name})


def set_targets(workspace: Workspace, year: int, targets: Mapping[str, float | None]) -> None:
    """Of some cities in one year. A figure that stood for every year goes on standing for the others so far."""
    cities = workspace.cities.assign(label=city_labels(workspace.cities)).set_index("city_id")
    listed: dict[str, Any] = dict(workspace.settings.targets.cities)
    first = value(workspace.db, "SELECT year(min(day)) FROM valid_station_days") or year
    years = range(min(first, year), max(local_today(workspace.timezone).year + 1, year) + 1)
    for written, target in targets.items():
        if target is not None and not 0 < target < math.inf:
            raise UsageError(Reason("target_not_positive", city=written))
        city = cities.loc[city_called(workspace.cities, written)]
        before = workspace.settings.targets.listed_for([city.name, city["label"], city["city"]])
        by_year = before if isinstance(before, dict) else dict.fromkeys(years, before)
        own = {city.name.casefold(), city["label"].casefold()}
        listed = {name: each for name, each in listed.items() if name.strip().casefold() not in own}
        listed[city["label"]] = {key: each for key, each in sorted((by_year | {year: target}).items()) if each}
    _save(workspace, "targets", {"cities": listed})


def set_role(workspace: Workspace, stations: Sequence[str], role: str) -> Settled:
    ids = [station_called(workspace, each) for each in stations]
    own = {glob.escape(each).casefold() for each in ids}
    lists = {name: [each for each in kept if each.casefold() not in own] for name, kept in workspace.settings.stations}
    lists[role] += map(glob.escape, ids)
    roles = StationSettings(**lists)
    if held := next((each for each in ids if roles.role_of(each) != role), None):
        raise UsageError(Reason("role_held_by_pattern", station=held, role=roles.role_of(held)))
    changed = _save(workspace, "stations", lists)
    with transaction(workspace.db):
        return changed.settle()


def _save(workspace: Workspace, table: str, values: dict[str, Any]) -> Workspace:
    """Returns the workspace under its new settings."""
    path = workspace.folder / SETTINGS_FILE
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    section = document.setdefault(table, {})
    for key, given in values.items():
        if isinstance(given, dict) and not isinstance(section.get(key), InlineTable):
            section.pop(key, None)  # it was written as a table of its own
        section[key] = inline_table(given) if isinstance(given, dict) else given
    written = tomlkit.dumps(document)
    settings = Settings.model_validate(tomlkit.parse(written).unwrap())
    write_bytes(path, written.encode())
    return replace(workspace, settings=settings.with_standard(workspace.settings.standard))
