"""The station table that `pm25 compare` is given: reading and preparing it, and saying what was done to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pm25core.cli.output import counted, errors, print_screened
from pm25core.companions import companion_named, measured_named
from pm25core.config.files import ReadOptions
from pm25core.errors import RefusedFile, UsageError, suggest
from pm25core.models.forecast.features import is_rain
from pm25core.models.points import clock_days
from pm25core.models.presets import Preset
from pm25core.readers.ground.whole_table import read_station_table
from pm25core.readers.shapes import ReadContext
from pm25core.reasons import Reason
from pm25core.validation.preparing import MOST_VIF, choose_covariates, complete_days, is_hourly, period_means
from pm25core.variables import VARIABLES


@dataclass(frozen=True)
class Prepared:
    table: pd.DataFrame  # as the models will see it
    covariates: list[str]
    indirect: pd.DataFrame  # the rows with PM10 alone
    unaveraged: pd.DataFrame | None  # the rows of which `table` has the period means


def table_to_compare(
    path: Path, options: ReadOptions, asked: Sequence[str], period: str | None, recipe: Preset | None
) -> Prepared:
    rows, offered = _read(path, options, with_pm10=not (recipe or period))
    indirect = rows[rows["pm25"].isna()]
    table = rows.drop(indirect.index)
    if is_hourly(table):
        table = period_means(complete_days(table), "day")
        indirect = indirect[:0]
        errors.print(f"  Averaged by day, where three quarters of the hours are there: {counted(len(table), 'row')}.")
    unaveraged = None
    if period:
        means = period_means(table, period)
        unaveraged = table if len(means) < len(table) else None
        table = means
        errors.print(f"  Averaged by {period}: {counted(len(table), 'row')}.")
    covariates, left_out = (_named(asked, offered), {}) if asked else _usable(table, offered, recipe)
    errors.print(f"  Covariates: {', '.join(covariates) or 'none'}.")
    if left_out:
        errors.print(f"  Left out: {', '.join(f'{name} ({why})' for name, why in left_out.items())}.")
    if recipe:
        complete = table[covariates].notna().all(axis="columns").to_numpy()
        table = table[recipe.screening.keeps(table["pm25"].to_numpy(), clock_days(table), complete)]
        errors.print(f"  The preset's screening keeps {counted(len(table), 'row')}.")
    if len(indirect):
        errors.print(f"  {counted(len(indirect), 'row')} with PM10 alone inform fusion, and are never scored.")
    return Prepared(table, covariates, indirect, unaveraged)


def table_to_forecast(path: Path, options: ReadOptions, asked: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """The table, and its weather. Nothing else is known of a day before it comes."""
    table, offered = _read(path, options)
    chosen = _named(asked, offered)
    for name in chosen:
        if name == "aod" or companion_named(name):
            raise UsageError(f"--covariates: {name} is measured on the day itself, so no forecast could know it.")
    weather = {name for name, variable in VARIABLES.items() if variable.kind == "weather"}
    chosen = chosen or [name for name in offered if name in weather or is_rain(name)]
    errors.print(f"  Weather: {', '.join(chosen) or 'none'}.")
    return table, chosen


def _read(path: Path, options: ReadOptions, with_pm10: bool = False) -> tuple[pd.DataFrame, list[str]]:
    context = ReadContext(options=options, keeps_written_clock=True)
    try:
        table, offered = read_station_table(path, context, with_pm10)
    except RefusedFile as reason:
        raise RefusedFile(f"{path}: {reason}") from None
    stations = table.loc[table["pm25"].notna(), "station_id"]
    errors.print(f"Read {counted(len(stations), 'reading')} of {counted(stations.nunique(), 'station')}.")
    print_screened(context.screened, errors)
    return table, offered


def _named(asked: Sequence[str], offered: Sequence[str]) -> list[str]:
    """The covariates that were asked for, under the table's names for them."""
    names = list(dict.fromkeys(measured_named(name) for name in asked))
    for name in names:
        if name not in offered:
            raise UsageError(f"--covariates: the table has no covariate '{name}'. {suggest(name, offered)}")
    return names


def _usable(table: pd.DataFrame, offered: Sequence[str], recipe: Preset | None) -> tuple[list[str], dict[str, Reason]]:
    """Of the table's covariates, or of the preset's; and why each other one is left out."""
    wanted = recipe.covariates if recipe else offered
    present = [name for name in wanted if name in offered]
    chosen, left_out = choose_covariates(table, present, recipe.most_vif if recipe else MOST_VIF)
    return chosen, left_out | {name: Reason("not_in_table") for name in wanted if name not in offered}
