"""Models side by side with the baseline: fitted to a whole table, and held out under each scheme."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pm25core.analysis.accuracy import covered, score
from pm25core.dates import season_of
from pm25core.errors import CannotFit
from pm25core.models import BASELINE, Model, make_model, model_class
from pm25core.models.points import Plane, clock_times
from pm25core.parallel import Workers
from pm25core.reasons import Reason
from pm25core.store.records import ComparisonResult
from pm25core.validation.crossval import OutOfFold, Split, cross_validate
from pm25core.validation.metrics import Autocorrelation, as_plain, linear_fit

Figures = dict[str, Any]


@dataclass
class Entry:
    """One model's results. `errors` says, by scheme, why it has none."""

    model: Model | None = None
    fitted: pd.Series | None = None
    held_out: dict[str, OutOfFold] = field(default_factory=dict)
    errors: dict[str, Reason] = field(default_factory=dict)


class Comparison:
    """Every model is scored on the same rows: those with every covariate, which all of them can estimate.

    A model that needs no covariate, or tolerates gaps, still learns from the other rows.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        models: Mapping[str, Mapping[str, Any]],
        covariates: Sequence[str],
        schemes: Sequence[str | Split],
        workers: Workers | None = None,
        indirect: pd.DataFrame | None = None,
        period: str | None = None,
        on_scored: Callable[["Comparison", str, str], None] | None = None,
    ) -> None:
        """`models` gives the parameters of each. `table` is a station table with a place on every row.

        `indirect` has more rows, without PM2.5. Models may learn from them, and they are never scored. `period` is
        what each row is a mean of; rows that are all dated 1 January are taken for annual means. `on_scored` is given
        each scheme and model as it is finished, the baseline first.
        """
        self.table = table.dropna(subset="pm25").reset_index(drop=True)
        self.covariates = list(covariates)
        self._workers = workers or Workers()
        self._times = clock_times(self.table)
        self.period = period or ("year" if (self._times.dt.is_year_start & (self._times.dt.hour == 0)).all() else None)
        splits = [Split.of(each, self.table, indirect) if isinstance(each, str) else each for each in schemes]
        self._splits = {split.scheme: split for split in splits}
        has_indirect = indirect is not None and len(indirect)
        self._training = pd.concat([self.table, indirect], ignore_index=True) if has_indirect else self.table
        self._makers = {
            name: partial(make_model, name, covariates, **parameters)
            for name, parameters in {**models, BASELINE: models.get(BASELINE, {})}.items()
        }
        for maker in self._makers.values():
            maker()  # a wrong name or parameter is reported before any long work
        complete = self.table[self.covariates].notna().all(axis="columns").to_numpy()
        self._scored = complete if complete.any() else ~complete
        self._km = Plane(self.table).km(self.table)
        self.entries = {name: Entry() for name in self._makers}
        in_turn = sorted(self._makers, key=lambda name: name != BASELINE)
        for name in self._workers.track(in_turn, "Fitting the models to compare"):
            self.entries[name] = self._fitted_entry(name)
        for split, name in product(splits, in_turn):
            self._hold_out(split, name)
            if on_scored:
                on_scored(self, split.scheme, name)

    @cached_property
    def predictions(self) -> dict[str, pd.DataFrame]:
        """Each scheme's out-of-fold estimates that are scored, one row a model and reading."""
        columns = [
            "model",
            "cv",
            "station_id",
            "time_local",
            "season",
            "fold",
            "measured",
            "estimate",
            "lower",
            "upper",
        ]
        by_scheme = {}
        for scheme in self._splits:
            parts = [
                self._predictions(scheme, name) for name, entry in self.entries.items() if scheme in entry.held_out
            ]
            by_scheme[scheme] = pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
        return by_scheme

    def leave_out(self, name: str, reason: Reason) -> None:
        """List a model that was not run, and why."""
        self.entries[name] = Entry(errors=dict.fromkeys(self._splits, reason))

    def results(self) -> list[ComparisonResult]:
        return [self.result(scheme, name) for scheme, name in product(self._splits, self.entries)]

    def result(self, scheme: str, name: str) -> ComparisonResult:
        """Held-out figures, with in-sample ones under `fit`. They are of the rows that all models so far estimated."""
        entry = self.entries[name]
        own = self._predictions(scheme, name) if scheme in entry.held_out else pd.DataFrame()
        figures = _held_out_figures(own) if len(own) else {"n": 0, "r2": None, "rmse": None}
        if len(own) and "baseline" in own:
            figures |= self._splits[scheme].design.precision(own.assign(day=own["time_local"]))
        error = entry.errors.get(scheme) or (None if len(own) else Reason("no_complete_held_out_row"))
        fallbacks = entry.held_out[scheme].fallbacks if len(own) else Counter()
        about = ComparisonResult(
            model=name,
            method=model_class(name).method,
            cv=scheme,
            is_baseline=name == BASELINE,
            error=error,
            error_code=error.stored if error else None,
            fit=self._fits.get(name),
            covariates=entry.model.covariates if entry.model else [],
            parameters=entry.model.parameters if entry.model else {},
            fallbacks={str(reason): count for reason, count in fallbacks.items()},
        )
        return as_plain({**about, **figures})

    def fitted(self) -> pd.DataFrame:
        """The in-sample estimates that are scored, one row a model and reading, under the scheme `fit`."""
        estimates = {name: entry.fitted for name, entry in self.entries.items() if entry.fitted is not None}
        readings = self.table[["station_id"]].assign(time_local=self._times, measured=self.table["pm25"], cv="fit")
        rows = readings.assign(**estimates)[self._common(list(estimates.values()))]
        return rows.melt(list(readings.columns), list(estimates), "model", "estimate")

    def _fitted_entry(self, name: str) -> Entry:
        try:
            model = self._makers[name]().fit(self._training)
        except CannotFit as reason:
            return Entry(errors=dict.fromkeys(self._splits, Reason.of(reason)))
        return Entry(model, model.predict(self.table)["pm25"])

    def _hold_out(self, split: Split, name: str) -> None:
        entry = self.entries[name]
        if entry.model is None:
            return
        label = f"Scoring {name}, by {split.scheme}"
        is_wanted = split.is_scored & np.pad(self._scored, (0, len(self._training) - len(self.table)))
        outcome = split.known.get(name) or cross_validate(
            self._makers[name], self._training, replace(split, is_scored=is_wanted), self._workers, label
        )
        if isinstance(outcome, Reason):
            entry.errors[split.scheme] = outcome
        else:
            entry.held_out[split.scheme] = outcome

    @cached_property
    def _readings(self) -> pd.DataFrame:
        southern = "lat" in self.table and self.table["lat"].mean() < 0
        seasons = {day: "annual" if self.period == "year" else season_of(day, southern) for day in self._times.unique()}
        season = self._times.map(seasons)
        return self.table[["station_id"]].assign(time_local=self._times, season=season, measured=self.table["pm25"])

    def _predictions(self, scheme: str, name: str) -> pd.DataFrame:
        held = {
            each: entry.held_out[scheme].estimates for each, entry in self.entries.items() if scheme in entry.held_out
        }
        own = held[name].reindex(columns=["pm25", "lower", "upper"]).rename(columns={"pm25": "estimate"})
        if BASELINE in held:
            own["baseline"] = held[BASELINE]["pm25"]
        rows = self._readings.assign(fold=self._splits[scheme].folds[: len(self.table)], **own)
        return rows[self._common([estimates["pm25"] for estimates in held.values()])].assign(model=name, cv=scheme)

    @cached_property
    def _fits(self) -> dict[str, Figures | None]:
        rows = self._common([entry.fitted for entry in self.entries.values() if entry.fitted is not None])
        moran = Autocorrelation(self._km[rows])
        return {name: self._fit_figures(entry, rows, moran) for name, entry in self.entries.items()}

    def _common(self, estimates: Sequence[pd.Series]) -> np.ndarray:
        return np.logical_and.reduce([self._scored, *(column.notna() for column in estimates)])

    def _fit_figures(self, entry: Entry, rows: np.ndarray, moran: Autocorrelation) -> Figures | None:
        if entry.model is None or entry.fitted is None or not rows.any():
            return None
        measured = self.table["pm25"].to_numpy()[rows]
        fitted = entry.fitted.to_numpy()[rows]
        figures = score(measured, fitted) | linear_fit(measured, fitted, entry.model.leverages())
        for name, values in (("moran_pm25", measured), ("moran_residuals", measured - fitted)):
            figures[name], figures[f"{name}_p"] = moran(values)
        return figures


def _held_out_figures(predictions: pd.DataFrame) -> Figures:
    measured = predictions["measured"].to_numpy()
    estimates = predictions["estimate"].to_numpy()
    inside = covered(predictions).to_numpy()

    def scored(rows: np.ndarray | slice) -> Figures:
        return score(measured[rows], estimates[rows]) | {"coverage": float(inside[rows].mean())}

    def scored_by(column: str) -> dict[str, Figures]:
        groups = predictions.groupby(column, observed=True).indices
        return {str(key): scored(rows) for key, rows in groups.items()}

    return scored(slice(None)) | {"by_season": scored_by("season"), "by_station": scored_by("station_id")}
