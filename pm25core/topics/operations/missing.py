"""The inputs that a workspace lacks, what each would bring, and how to get it."""

from dataclasses import dataclass

from pm25core.config import Settings
from pm25core.present.text import Text
from pm25core.store.records import Status
from pm25core.variables import VARIABLES

# In order of worth, each with the sources that bring it.
_SOURCES = {
    "elevation": ("land",),
    "population": ("land",),
    "weather": ("gfs", "era5", "open_meteo"),
    "aod": ("viirs", "earthdata"),
}


@dataclass(frozen=True)
class Missing:
    name: str
    title: str
    brings: str
    how: str


def missing_inputs(settings: Settings, status: Status, has_residents: bool, text: Text) -> list[Missing]:
    """`has_residents`: the outlines give each city's, which will do for a population."""
    held = set(status.grids) | {VARIABLES[name].kind for name in status.grids if name in VARIABLES}
    held |= {"population"} if has_residents else set()
    missing = []
    for name, sources in _SOURCES.items():
        if name in held:
            continue
        how = text(f"missing.{name}_how")
        if source := next((each for each in sources if each in settings.sources.use), None):
            error = status.sources[source]["error"] if source in status.sources else None
            how = text("missing.failed", source=source, error=error) if error else text("missing.due", source=source)
        missing.append(Missing(name, text(f"missing.{name}"), text(f"missing.{name}_brings"), how))
    return missing
