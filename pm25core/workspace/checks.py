"""The names in the settings that only the models, or the stored grids, can vouch for."""

from pm25core.config import Settings
from pm25core.errors import UsageError, suggest
from pm25core.models import check_parameters, model_class
from pm25core.models.base import one_of
from pm25core.models.splitters import DISTANCE, SCHEMES, SITE


def check_models(settings: Settings) -> None:
    check_parameters(settings.model.name, settings.model.parameters)
    for name in [*settings.comparison.models, *settings.comparison.mapped_models]:
        model_class(name)
    for scheme in settings.comparison.schemes:
        one_of("comparison.schemes", scheme, [DISTANCE, SITE, *SCHEMES])


def check_covariates(settings: Settings, ingested: set[str]) -> None:
    wanted = settings.model.covariates
    if wanted == "auto":
        return
    if absent := [name for name in wanted if name not in ingested]:
        hint = suggest(absent[0], ingested) if ingested else "No grids have been ingested."
        raise UsageError(f"region.toml: model.covariates: no grid of '{absent[0]}' has been ingested. {hint}")
