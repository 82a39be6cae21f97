"""Settings of the models."""

from typing import Any, Literal

from pydantic import Field, field_validator

from pm25core.config.section import Section
from pm25core.variables import canonical_name


class ModelSettings(Section):
    name: str = Field("fusion", description="The model that makes the maps. A change takes effect at the next run.")
    covariates: Literal["auto"] | list[str] = Field(
        "auto",
        description='"auto" takes every variable that grids or weather stations brought; or list some: ["aod", "rh"].',
    )
    target: Literal["daily", "overpass"] = Field(
        "daily", description='"daily" maps the daily mean; "overpass" maps the hour of each satellite overpass.'
    )
    parameters: dict[str, Any] = Field(
        {}, description="Values to use instead of tuned ones, for example { bandwidth_km = 150 } for gtwr."
    )
    score_months: int = Field(
        3, ge=0, le=1200, description="How many of the latest calendar months are scored on held-out monitors."
    )

    @field_validator("covariates")
    @classmethod
    def _stored_names(cls, names: str | list[str]) -> str | list[str]:
        return names if isinstance(names, str) else sorted({canonical_name(name) for name in names})


class ComparisonSettings(Section):
    models: list[str] = Field(
        ["ols", "gwr", "gtwr", "esf", "lme", "lme_gwr"],
        description="Compared with the model above, the default and the baseline, whenever a month has ended.",
    )
    schemes: list[str] = Field(
        ["distance"],
        description="The maps' own are distance and site. Slower: sample, city, block, day, city_third and loo.",
    )
    months: int = Field(12, ge=0, le=120, description="How many months the comparison covers; 0 turns it off.")
    mapped_models: list[str] = Field(
        ["kriging"], description="These also map the latest days, to be seen beside the published maps."
    )
    mapped_days: int = Field(7, ge=0, le=366, description="How many of the latest days they map.")
