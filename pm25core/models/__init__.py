"""Estimators, by name. They see arrays and DataFrames, never files."""

import inspect
from collections.abc import Sequence
from typing import Any

from pm25core.errors import UsageError, suggest
from pm25core.models.base import Model
from pm25core.models.fusion.model import Fusion
from pm25core.models.gaussian.kriging import Kriging
from pm25core.models.hourly import Hourly
from pm25core.models.idw import InverseDistance
from pm25core.models.local.gtwr import GTWR, TWR
from pm25core.models.local.gwr import GWR
from pm25core.models.mixed.lme import LME
from pm25core.models.mixed.two_stage import LMEGAM, LMEGWR
from pm25core.models.ols import OLS
from pm25core.models.period.esf import ESF
from pm25core.models.period.mgwr import MGWR
from pm25core.models.presets import PRESETS

MODELS: dict[str, type[Model]] = {
    model.name: model
    for model in (OLS, GWR, MGWR, TWR, GTWR, ESF, LME, LMEGWR, LMEGAM, InverseDistance, Kriging, Hourly, Fusion)
}
# Uses monitors alone: every score stands beside its score, and it fills what another model cannot map.
BASELINE = "kriging"
DEFAULT = Fusion.name


def make_model(name: str, covariates: Sequence[str] = (), **parameters: Any) -> Model:
    """An unfitted model. Parameters that are left out are tuned when it is fitted.

    A preset's name gives its paper's model, with those of the covariates that the paper used.
    """
    if preset := PRESETS.get(name):
        used = [covariate for covariate in preset.covariates if covariate in covariates]
        model = make_model(preset.model, used, **(preset.parameters_with(used) | parameters))
        model.name = name
        model.screening = preset.screening
        return model
    check_parameters(name, parameters)
    return MODELS[name](covariates, **parameters)


def check_parameters(name: str, parameters: dict[str, Any]) -> None:
    """That the model and its parameters' names exist."""
    accepted = parameter_names(name)
    for parameter in parameters.keys() - accepted:
        hint = suggest(parameter, accepted) if accepted else "It takes none."
        raise UsageError(f"The model '{name}' has no parameter '{parameter}'. {hint}")


def parameter_names(name: str) -> set[str]:
    return set(inspect.signature(model_class(name)).parameters) - {"covariates"}


def model_class(name: str) -> type[Model]:
    if name not in MODELS | PRESETS:
        raise UsageError(f"There is no model '{name}'. {suggest(name, MODELS | PRESETS)}")
    return MODELS[PRESETS[name].model if name in PRESETS else name]
