"""A tab of a page. A topic's `panels` lists its own in `TABS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pm25core.ui.page import View

# What a tab can be of: PM2.5, any other pollutant, or the index.
OTHER = ("other",)
MEASURED = ("pm25", *OTHER)
EVERY = (*MEASURED, "index")


@dataclass(frozen=True)
class Tab:
    """Its title is the catalogue's `<page>.tab_<name>`. Both functions get the page's selection."""

    page: str
    name: str  # in the address
    order: int
    show: Callable[[View, Any], None]
    is_offered: Callable[[View, Any], bool] = lambda view, selection: True
    of: tuple[str, ...] = ("pm25",)

    def is_of(self, pollutant: str) -> bool:
        return (pollutant if pollutant in EVERY else "other") in self.of
