"""Estimators, by name. They see arrays and DataFrames, never files."""

import inspect
from collections.abc import Sequence
from typing import Any

from pm25core.errors import UsageError, suggest
from pm25core.models.base import Model
from pm25core.models.gtwr import GTWR
from pm25core.models.idw import InverseDistance
from pm25core.models.ols import OLS

MODELS: dict[str, type[Model]] = {model.name: model for model in (OLS, GTWR, InverseDistance)}
# Uses monitors alone: every score stands beside its score, and it fills what another model cannot map.
BASELINE = "idw"


def make_model(name: str, covariates: Sequence[str] = (), **parameters: Any) -> Model:
    """An unfitted model. Parameters that are left out are tuned when it is fitted."""
    if name not in MODELS:
        raise UsageError(f"There is no model '{name}'. {suggest(name, MODELS)}")
    accepted = set(inspect.signature(MODELS[name]).parameters) - {"covariates"}
    for parameter in parameters.keys() - accepted:
        hint = suggest(parameter, accepted) if accepted else "It takes none."
        raise UsageError(f"The model '{name}' has no parameter '{parameter}'. {hint}")
    return MODELS[name](covariates, **parameters)
