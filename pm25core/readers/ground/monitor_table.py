"""Any table of monitors' readings, long or wide, an office's own or a provider's; or a list of stations.

A value is PM2.5 only if a heading, a parameter column, a title, the file's name or an option says so.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from pm25core.companions import POLLUTANTS
from pm25core.config.providers import Provider
from pm25core.errors import NotATable, RefusedFile
from pm25core.readers.ground import advice, evidence, naming, trimming, wide_table
from pm25core.readers.ground.one_station import with_station
from pm25core.readers.ground.parameter_rows import pollutants_in, read_by_pollutant, with_parameter_found
from pm25core.readers.ground.providers import OWN
from pm25core.readers.ground.repeats import ConflictingRows
from pm25core.readers.ground.station_table import read_rows
from pm25core.readers.ground.wide_table import Spread
from pm25core.readers.shapes import Feed, Piece, ReadContext, StationList
from pm25core.readers.tables import titles
from pm25core.readers.tables.averaging import Averaging, averaging_in
from pm25core.readers.tables.cells import Sheet
from pm25core.readers.tables.columns import constant, meanings, position_of
from pm25core.readers.tables.headings import ROLES, parse_heading, quantities_in, unit_in
from pm25core.readers.tables.spellings import categories_of, labels_in
from pm25core.readers.tables.timing import ClockRule
from pm25core.reasons import Reason
from pm25core.variables import VARIABLES, name_key

_OF_A_STATION = {*naming.STATION_ROLES, "city"}
_ENOUGH = {"pm25": {"pm25"}, "particles": {"pm25", "pm10"}, "nothing": set(POLLUTANTS)}


@dataclass
class MonitorTable:
    sheet: Sheet
    provider: Provider
    path: Path
    context: ReadContext
    form: str = ""  # what the table turned out to be like

    def __post_init__(self) -> None:
        provider = self.provider
        options = self.context.options
        if provider.invalid_flags:
            flags = ",".join(filter(None, (options.invalid_flags, provider.invalid_flags)))
            self.context = replace(self.context, options=options.model_copy(update={"invalid_flags": flags}))
        named = {name_key(text): role for role, text in (provider.column | options.column).items()}
        self._labels = titles.labels_of(self.sheet.title, named)
        cells = trimming.providers_rows(self.sheet.cells, provider, self.context)
        cells, self._codes = naming.renamed(cells, provider, self._labels, self.context)
        cells = trimming.without_service_dates(cells, self.context)
        cells = trimming.without_doubtful_start(cells)
        cells = naming.with_ends_as_clock(cells)
        subheadings, cells = trimming.split_subheadings(cells)
        self._labels = titles.labels_of(subheadings, named) | self._labels
        self._cells, self._footer = trimming.split_footer(cells)
        self.context.count(Reason("undated_row"), len(self._footer))
        naming.note_columns(self._cells, self.context)

    @property
    def name(self) -> str:
        return self.provider.name + self.form if self.provider is OWN else self.provider.name

    @property
    def may_be_of_others(self) -> bool:
        """Of weather stations, photometers or factories."""
        found = meanings(self._cells)
        return self.provider is OWN and not ("pm25" in found or {"parameter", "value"} <= found or self._is_told)

    @property
    def placed_cells(self) -> pd.DataFrame:
        """Under headings that the reader knows, with the station that is given for the whole table."""
        return self._with_station(self._cells)

    def read(self, is_supplement: bool = False) -> Iterator[Piece]:
        """A supplement, under another table in its sheet, may hold any pollutant."""
        cells = self._cells if self._codes else with_parameter_found(self._cells, self.context)
        enough = _ENOUGH["nothing" if is_supplement else self.provider.needs] | self.context.options.column.keys()
        spread = self._spread(cells)
        try:
            if spread.columns:
                yield from self._read_wide(cells, spread, enough)
            elif _has_column_of_values(cells):
                self.form = ", one row a pollutant" if "parameter" in meanings(cells) else ""
                yield from self._read_values(self._with_station(cells), enough)
            else:
                yield from self._read_long(self._with_station(cells), enough)
        except ConflictingRows as conflict:
            of_values = {cells.columns[at] for at in spread.columns}
            of_values |= {self.context.columns.get(role, "") for role in ("value", "pm25")}
            raise RefusedFile(advice.missed_column(self.sheet, conflict, of_values)) from None
        except NotATable as refusal:
            if Reason.of(refusal).code != "missing_columns":
                raise
            quantity = "pm25" if self._is_told else titles.quantity_of(self.sheet, self.path)
            raise NotATable(advice.refusal(self.sheet, cells, meanings(self._with_station(cells)), quantity)) from None

    @property
    def _is_told(self) -> bool:
        """Whether an option or the provider says that every column of values is PM2.5."""
        return (self.provider.column | self.context.options.column).get("pm25") == naming.EVERY_OTHER

    @property
    def _feed(self) -> Feed:
        return Feed[self.provider.feed.upper()]

    @cached_property
    def _units(self) -> dict[str, str]:
        """For the pollutants and variables whose own heading gives none."""
        of_particles = titles.titles_unit(self.sheet)
        units = titles.titles_gas_units(self.sheet) | self.provider.units
        return units | (dict.fromkeys(("pm25", "pm10"), of_particles) if of_particles else {})

    @cached_property
    def _clock_rule(self) -> ClockRule:
        provider = self.provider
        rule = ClockRule(
            hourly=provider.hourly,
            hour_ending=provider.hour_ending,
            usual_order=provider.date_order,
            clock=provider.clock,
            averaging=titles.titles_averaging(self.sheet, self.path),
            repeats_days=provider.repeats_days,
        )
        rule = titles.with_titles_clock(rule, self.sheet.title_lines + self._footer)
        if clock := self.context.options.clock or rule.clock:
            self.context.columns["clock"] = clock
        return rule

    def _with_station(self, cells: pd.DataFrame) -> pd.DataFrame:
        return with_station(cells, self.provider, self._labels, self.path, self.context)

    def _spread(self, cells: pd.DataFrame) -> Spread:
        """The columns of values, if the table is wide."""
        if _has_column_of_values(cells):
            return Spread()
        if meanings(cells) & POLLUTANTS.keys():
            return wide_table.by_pollutant_and_station(cells, self._labels)
        return self._by_time_or_station(cells)

    def _by_time_or_station(self, cells: pd.DataFrame) -> Spread:
        options = self.context.options
        has_station = bool(meanings(cells) & naming.STATION_ROLES or options.station or options.at)
        spread = wide_table.by_time_or_station(cells, self._labels, has_station)
        if not spread.of_stations or any("parameter" in each for each in spread.columns.values()):
            return spread
        headings = [parse_heading(cells.columns[at]) for at in spread.columns]
        if any(each.name in VARIABLES or "other" in quantities_in(each.text) for each in headings):
            return Spread()
        if wide_table.are_alternatives(cells, list(spread.columns)):
            return Spread()
        if self._is_told:
            return spread
        names_a_quantity = any(quantities_in(each.text) for each in headings)
        return spread if not names_a_quantity and wide_table.looks_like_stations(cells, spread) else Spread()

    def _read_wide(self, cells: pd.DataFrame, spread: Spread, enough: set[str]) -> Iterator[Piece]:
        self.form = ", wide"
        for role in {"station_id", "date", "hour"}.intersection(*spread.columns.values()):
            self.context.columns[role] = f"one for each of {len(spread.columns)} columns"
        for part in spread.in_parts(len(cells)):
            yield from self._read_values(self._stacked(cells, part), enough)

    def _stacked(self, cells: pd.DataFrame, spread: Spread) -> pd.DataFrame:
        first = next(iter(spread.columns.values()))
        if "parameter" not in first and (at := position_of(cells, "parameter")) is not None:
            wanted = pollutants_in(cells.iloc[:, at], self._codes).notna().to_numpy()
            cells = cells[wanted] if wanted.any() else cells
        if "station_id" in first or "name" in first:
            return self._with_station(wide_table.stacked(cells, spread.columns))
        return wide_table.stacked(self._with_station_last(cells), spread.columns)

    def _with_station_last(self, cells: pd.DataFrame) -> pd.DataFrame:
        """Like `_with_station`, but every column keeps its position."""
        placed = self._with_station(cells.loc[:, [parse_heading(text).name in _OF_A_STATION for text in cells.columns]])
        others = cells.rename(columns=lambda text: "" if parse_heading(text).name in _OF_A_STATION else text)
        return pd.concat([others, placed], axis="columns")

    def _read_values(self, cells: pd.DataFrame, enough: set[str]) -> Iterator[Piece]:
        """A table with one column of values."""
        if (at := position_of(cells, "parameter")) is not None:
            pollutants = pollutants_in(cells.iloc[:, at], self._codes)
            if self.provider.needs != "nothing" and not pollutants.isin(enough).any():
                raise NotATable(advice.no_pm25_row(self.context.columns.get("parameter"), cells.iloc[:, at]))
        else:
            naming.refuse_index(" ".join(self.sheet.title_lines), self.context)
            quantity = "pm25" if self._is_told else titles.quantity_of(self.sheet, self.path)
            if quantity is None or quantity not in enough:
                raise NotATable(Reason("missing_columns", missing="pm25", found=""))
            grounds = "given" if self._is_told else "its title or name says"
            self.context.columns[quantity] = f"every value, as {grounds}"
            pollutants = pd.Series(constant(quantity, len(cells)), cells.index)
        at = position_of(cells, "value")
        stated = unit_in(cells.columns[at], "no2")
        units = self._units | (dict.fromkeys(POLLUTANTS, stated) if stated else {})
        kept = [parse_heading(text).name in ROLES.keys() - {"parameter", "value"} for text in cells.columns]
        rows = cells.loc[:, kept].assign(pollutant=pollutants.array, value=cells.iloc[:, at].array, **_remarks(cells))
        yield from read_by_pollutant(rows, self.context, self._feed, self._clock_rule, units)

    def _read_long(self, cells: pd.DataFrame, enough: set[str]) -> Iterator[Piece]:
        """A table with a column for each pollutant, or a list."""
        found = meanings(cells)
        # A heading such as `pm25_raw` means a misnamed column, which must not pass unnoticed.
        hints_at_pm25 = self.provider is OWN and any("pm25" in quantities_in(text) for text in cells.columns)
        is_dated = not found.isdisjoint({"date", "time"})
        pollutant = next((name for name in POLLUTANTS if is_dated and name in found & enough), "pm25")
        if hints_at_pm25 and pollutant not in self.context.options.column:
            pollutant = "pm25"
        if self.provider is OWN and not is_dated and evidence.may_hold_readings(cells):
            raise NotATable(Reason("missing_columns", missing="date", found=""))
        if self.provider is not OWN:
            named = self.provider.column.keys() | self.context.options.column.keys()
            cells = cells.loc[:, [each.is_known or each.name in named for each in map(parse_heading, cells.columns)]]
        context = self.context if pollutant == "pm25" else self.context.for_companions
        for piece in read_rows(naming.with_units(cells, self._units), context, self._feed, self._clock_rule, pollutant):
            yield (
                replace(piece, ids_share_sites=self.provider.ids_share_sites)
                if isinstance(piece, StationList)
                else piece
            )
        if pollutant != "pm25" and not enough >= _ENOUGH["nothing"]:
            self.context.count(Reason("no_pm25"))


def _has_column_of_values(cells: pd.DataFrame) -> bool:
    """Which holds whatever another column, or the title, names."""
    found = meanings(cells)
    is_dated = not found.isdisjoint({"date", "time"})
    has_own_columns = "pm25" in found or ("parameter" not in found and not found.isdisjoint(POLLUTANTS))
    return "value" in found and is_dated and not has_own_columns


def _remarks(cells: pd.DataFrame) -> dict[str, pd.Categorical]:
    """Columns `period` and `unit`, where only the values' heading or a parameter like `NO2 (ppb)` gives those."""
    found = meanings(cells)
    heading = cells.columns[position_of(cells, "value")]
    at = position_of(cells, "parameter")
    parameters = constant(heading, len(cells)) if at is None else labels_in(cells.iloc[:, at])
    remarks = {}
    periods = {text: f"{text} {heading}" for text in parameters.categories}
    if "period" not in found and any(averaging_in(text) != Averaging.UNSTATED for text in periods.values()):
        remarks["period"] = parameters.rename_categories(periods)
    units = [unit_in(text, "no2") or "" for text in parameters.categories]
    if "unit" not in found and at is not None and any(units):
        remarks["unit"] = categories_of(parameters.codes, [*units, ""])
    return remarks
