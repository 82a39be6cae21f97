"""The forecaster of the Python API, which takes and gives tables."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from pm25core.errors import UsageError
from pm25core.models.forecast.features import Question, Terms
from pm25core.models.forecast.lead import Cases, LeadModel, question_for
from pm25core.models.forecast.panel import Panel, Rows
from pm25core.models.forecast.ranges import Ranges
from pm25core.models.points import clock_days, numeric_columns

LONGEST_LEAD = 14  # days


class Forecaster:
    """Daily means at monitors, for the days after the last that was measured.

    The model of each lead is fitted when it is first asked for, from the table that `fit` was given.
    """

    def __init__(self, covariates: Sequence[str] = (), weather_errors: bool = False) -> None:
        if isinstance(covariates, str):
            raise UsageError(f'covariates must be a list of names, like ["{covariates}"].')
        if "pm25" in covariates:
            raise UsageError("pm25 is what is forecast, so it cannot be a covariate.")
        self.covariates = list(dict.fromkeys(covariates))
        self._weather_errors = weather_errors
        self._rows: Rows | None = None

    def fit(self, history: pd.DataFrame) -> Self:
        """Learn from a station table of days or of hours."""
        self._rows = Rows(history, self.covariates)
        self._terms: dict[int | None, Terms] = {}
        self._models: dict[Question, tuple[LeadModel, Ranges]] = {}
        return self

    def predict(self, history: pd.DataFrame, targets: pd.DataFrame) -> pd.DataFrame:
        """`pm25`, `lower` and `upper` (90%) for each target: a `station_id`, a `date`, and any forecast weather.

        `history` may have grown since `fit`. A station without a reading in its last 30 days gets NaN.
        """
        if self._rows is None:
            raise UsageError("Fit the forecaster before asking it to predict.")
        if "station_id" not in targets.columns:
            raise UsageError("The targets need a 'station_id' column.")
        rows = Rows(history, self.covariates)
        leads = np.floor(clock_days(targets) + 1e-6) - rows.today + 1
        if ((leads < 1) | (leads > LONGEST_LEAD)).any():
            first, last = (np.datetime64(rows.today + ahead, "D") for ahead in (0, LONGEST_LEAD - 1))
            raise UsageError(f"Targets must lie after the history's last whole day: from {first} to {last}.")
        sites = rows.sites.get_indexer(targets["station_id"].astype("str"))
        usable = (sites >= 0) & np.isfinite(leads)
        origin = rows.today - 1 - rows.first_day
        panel = rows.panel(rows.today + int(leads[usable].max(initial=1)) - 1, rows.hours)
        self._add_weather(panel, targets[usable], origin + leads[usable].astype(int), sites[usable])
        terms = Terms(panel)
        result = pd.DataFrame(np.nan, range(len(targets)), ["pm25", "lower", "upper"])
        past = self._past(panel.mornings.hours if panel.mornings else None)
        for lead in np.unique(leads[usable]).astype(int).tolist():
            question = question_for(panel, origin, lead, past.panel)
            model, ranges = self._model(past, question)
            cases = Cases.of(terms, question, np.array([origin]))
            forecast = model.forecast(cases)
            columns = {"pm25": forecast} | ranges.around(forecast, cases.elapsed, cases.unrest)
            chosen = usable & (leads == lead)
            result.loc[chosen] = np.column_stack([columns[name][0, sites[chosen]] for name in result.columns])
        return result.set_axis(targets.index)

    def _add_weather(self, panel: Panel, targets: pd.DataFrame, days: np.ndarray, sites: np.ndarray) -> None:
        """The targets' weather takes the place of any that the history has for the days to come."""
        for name, values in panel.weather.items():
            values[np.flatnonzero(np.isfinite(panel.pm25).any(axis=1)).max(initial=0) + 1 :] = np.nan
            if name in targets.columns:
                values[days, sites] = numeric_columns(targets, [name])[:, 0]

    def _past(self, hours: int | None) -> Terms:
        assert self._rows is not None
        if hours not in self._terms:
            self._terms[hours] = Terms(self._rows.panel(self._rows.today - 1, hours))
        return self._terms[hours]

    def _model(self, past: Terms, question: Question) -> tuple[LeadModel, Ranges]:
        if question not in self._models:
            origins = np.arange(len(past.panel) - question.lead)
            model = LeadModel(Cases.of(past, question, origins, self._weather_errors))
            self._models[question] = model, model.ranges()
        return self._models[question]


def make_forecaster(covariates: Sequence[str] = (), weather_errors: bool = False) -> Forecaster:
    """An unfitted forecaster. `covariates` name the weather that targets will bring.

    Set `weather_errors` where the history has the weather that happened and the targets a forecast of it: the fit
    then allows for a forecast's errors.
    """
    return Forecaster(covariates, weather_errors)
