"""What the toll on health is worked out from, beside the maps."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from pm25core.config.section import Section
from pm25core.config.targets import listed_under
from pm25core.risk import DEFAULT, RiskFunction, functions, own_function

# No population's yearly deaths lie outside these, but a rate per 1,000, or a count of deaths, would.
DEATH_RATES = (20.0, 10_000.0)


class Assumptions(Section):
    death_rate: Annotated[float, Field(ge=DEATH_RATES[0], le=DEATH_RATES[1])] | None = Field(
        None, description="Yearly deaths per 100,000 of all residents, such as 700."
    )
    relative_risk: Annotated[float, Field(ge=1, le=2)] | None = Field(
        None, description="For 10 µg/m³ above 5, log-linear, such as 1.08. It takes the place of `function`."
    )
    relative_risk_bounds: tuple[float, float] | None = Field(
        None, description="The 95% interval of relative_risk, such as [1.06, 1.09]."
    )
    target: Annotated[float, Field(ge=0, le=500)] | None = Field(
        None, description="The annual mean for which avoidable deaths are given; by default as under [targets]."
    )

    @model_validator(mode="after")
    def _bounds_hold_the_risk(self) -> Self:
        bounds = self.relative_risk_bounds
        if bounds and not (self.relative_risk and 0 < bounds[0] <= self.relative_risk <= bounds[1] <= 10):
            raise ValueError("relative_risk_bounds needs a relative_risk that lies between its two figures")
        return self

    @staticmethod
    def agreed(each: list["Assumptions"]) -> "Assumptions":
        """The figures that are the same in all."""
        groups = ("death_rate",), ("target",), ("relative_risk", "relative_risk_bounds")
        same = [names for names in groups if len({tuple(getattr(own, name) for name in names) for own in each}) == 1]
        return Assumptions(**{name: getattr(each[0], name) for names in same for name in names})

    def over(self, others: "Assumptions") -> "Assumptions":
        """With the others' figures where it has none. Bounds stay with their own risk."""
        risk = self if self.relative_risk else others
        return Assumptions(
            death_rate=self.death_rate or others.death_rate,
            target=others.target if self.target is None else self.target,
            relative_risk=risk.relative_risk,
            relative_risk_bounds=risk.relative_risk_bounds,
        )


class HealthSettings(Assumptions):
    function: str = Field(
        DEFAULT,
        description="The risk function: who (log-linear within its cohorts' range, and GEMM above it), or gemm. "
        "Deaths are given only with your own yearly rate per 100,000 of all residents, like death_rate = 700.",
    )
    cities: dict[str, Assumptions] = Field(
        {},
        description="A death_rate, relative_risk or target of its own, by a city's or a zone's name. "
        'For example { "Anyang" = { death_rate = 650 } }.',
    )

    @field_validator("function")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in functions():
            raise ValueError(f"must be one of {', '.join(functions())}")
        return name

    def own_of(self, names: list[str]) -> Assumptions:
        """What is listed for a place."""
        return listed_under(names, self.cities) or Assumptions()

    def risk_function(self, own: Assumptions) -> RiskFunction:
        return (
            own_function(own.relative_risk, own.relative_risk_bounds)
            if own.relative_risk
            else functions()[self.function]
        )
