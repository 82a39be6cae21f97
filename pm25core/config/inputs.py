"""Settings of how inputs are read."""

from typing import Literal

from pydantic import Field

from pm25core.config.section import Section


class InputSettings(Section):
    weather_interpolation: Literal["bilinear", "cubic"] = Field(
        "bilinear", description='How coarse weather reaches the grid: "bilinear" or "cubic" (spline).'
    )
