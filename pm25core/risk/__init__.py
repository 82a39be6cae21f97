"""Concentration–response functions: the relative risk of death, RR, at an annual mean C of PM2.5."""

import math
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

Z95 = 1.959964
DEFAULT = "who"
End = Literal["central", "lower", "upper"]


class _Function(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str  # empty for an office's own
    ages_from: int
    studied: tuple[float, float]  # the range of its cohorts' annual means
    floor: float  # below which no risk is counted


class Gemm(_Function):
    """ln RR = θ · ln(1 + z / α) / (1 + exp(−(z − μ) / ν)), where z = C − floor."""

    form: Literal["gemm"]
    theta: float
    theta_error: float
    alpha: float
    mu: float
    nu: float

    def log_risk(self, pm25: np.ndarray, end: End = "central") -> np.ndarray:
        theta = self.theta + {"central": 0, "lower": -Z95, "upper": Z95}[end] * self.theta_error
        excess = np.maximum(pm25 - self.floor, 0)
        return theta * np.log1p(excess / self.alpha) / (1 + np.exp(-(excess - self.mu) / self.nu))


class LogLinear(_Function):
    """RR = R ^ ((C − floor) / 10). Above the studied range, the function named `beyond` takes over without a jump."""

    form: Literal["log_linear"]
    relative_risk: float
    bounds: tuple[float, float]
    beyond: str | None = None
    has_own_bounds: bool = True

    def log_risk(self, pm25: np.ndarray, end: End = "central") -> np.ndarray:
        risk = {"central": self.relative_risk, "lower": self.bounds[0], "upper": self.bounds[1]}[end]
        within = np.minimum(pm25, self.studied[1]) if self.beyond else pm25
        own = math.log(risk) * np.maximum(within - self.floor, 0) / 10
        if not self.beyond:
            return own
        further = functions()[self.beyond]
        return own + further.log_risk(pm25, end) - further.log_risk(within, end)


RiskFunction = LogLinear | Gemm


@cache
def functions() -> dict[str, RiskFunction]:
    listed = tomllib.loads((Path(__file__).parent / "functions.toml").read_text(encoding="utf-8"))
    return TypeAdapter(dict[str, Annotated[RiskFunction, Field(discriminator="form")]]).validate_python(listed)


def own_function(relative_risk: float, bounds: tuple[float, float] | None = None) -> LogLinear:
    """Log-linear at any level. Without bounds, ln R is taken to be as unsure, in proportion, as the default's."""
    usual = functions()[DEFAULT]
    assert isinstance(usual, LogLinear)
    borrowed = tuple(relative_risk ** math.log(each, usual.relative_risk) for each in usual.bounds)
    own = {"relative_risk": relative_risk, "bounds": bounds or borrowed, "has_own_bounds": bounds is not None}
    return usual.model_copy(update=own | {"source": "", "beyond": None})
