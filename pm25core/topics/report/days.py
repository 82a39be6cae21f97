"""A report's chart of a month's days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_FINER_BELOW = 10  # as of CO in mg/m³


@dataclass(frozen=True)
class DayBars:
    title: str
    values: pd.Series  # by day
    colours: list[str]
    limit: float | None = None

    @property
    def bars(self) -> list[tuple[int, float, str]]:
        return list(zip(self.values.index.day, self.values, self.colours, strict=True))

    @property
    def top(self) -> float:
        return 1.12 * float(np.nanmax([*self.values, self.limit or 0, 1]))

    @property
    def form(self) -> str:
        return ".1f" if self.top < _FINER_BELOW and (self.values % 1).any() else ".0f"
