"""Which stored layers describe which time slot."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache
from itertools import pairwise

from pm25core.clock import local_time
from pm25core.dates import days_between
from pm25core.pipeline.derive.scenes import FUSED, overpasses
from pm25core.slots import Slot
from pm25core.store.layers import Layer, load_layers
from pm25core.variables import VARIABLES
from pm25core.workspace.open import Workspace

_WEATHER_REACH = timedelta(hours=3)
COMPOSITE_REACH_DAYS = 32
_BRIDGED_GAP_DAYS = 7
_DAYTIME_HOURS = range(8, 19)


Layers = dict[str, list[Layer]]  # by variable


class Catalogue:
    def __init__(self, layers: Iterable[Layer], timezone: str, by_overpass: bool) -> None:
        self._timezone = timezone
        self.by_overpass = by_overpass
        self.static: Layers = defaultdict(list)
        self._dated: dict[date, Layers] = defaultdict(lambda: defaultdict(list))
        self._composites: dict[str, dict[date, list[Layer]]] = defaultdict(lambda: defaultdict(list))
        self.variables: set[str] = set()
        for layer in layers:
            self.variables.add(layer.variable)
            if layer.day is None:
                self.static[layer.variable].append(layer)
            elif layer.variable in VARIABLES and VARIABLES[layer.variable].kind == "composite":
                self._composites[layer.variable][layer.day].append(layer)
            else:
                self._dated[layer.day][layer.variable].append(layer)
        self._chosen: dict[Slot, Layers] = {}
        self.covers = cache(self._covers)
        self._aod_on = cache(self._list_aod)

    @classmethod
    def of(cls, workspace: Workspace) -> "Catalogue":
        return cls(load_layers(workspace.db), workspace.timezone, workspace.settings.model.target == "overpass")

    def covered_days(self) -> set[date]:
        """Days with gridded inputs, and short gaps between them: a wholly cloudy day may have no file."""
        days = sorted(day for day in self._dated if self.covers(day))
        gaps = (days_between(*pair) for pair in pairwise(days) if (pair[1] - pair[0]).days <= _BRIDGED_GAP_DAYS + 1)
        return set(days).union(*gaps)

    def _covers(self, day: date) -> bool:
        """Whether a day has gridded inputs. A few night hours of a weather file that follows UTC days do not count.

        Nor do fires, which are known for whole years at a time.
        """
        return any(
            layer.time is None or name == "aod" or local_time(layer.time, self._timezone).hour in _DAYTIME_HOURS
            for name, layers in self._dated.get(day, {}).items()
            if name != "fire_activity"
            for layer in layers
        )

    def slots_on(self, day: date) -> list[Slot]:
        if not self.by_overpass:
            return [Slot(day)]
        return [Slot.of_overpass(start, self._timezone) for start in self._overpasses(day)]

    def layers_for(self, slot: Slot) -> Layers:
        """The layers to average for each variable."""
        if slot not in self._chosen:
            chosen = dict(self.static) | self._nearest_composites(slot.day)
            for name, layers in self._dated.get(slot.day, {}).items():
                if picked := self._at_slot(name, layers, slot):
                    chosen[name] = picked
            self._chosen[slot] = chosen
        return self._chosen[slot]

    def aod_digests(self, first: date, last: date) -> list[str]:
        """Of each day's AOD, both ends included."""
        return [each for day in range(first.toordinal(), last.toordinal() + 1) for each in self._aod_on(day)]

    def _list_aod(self, day: int) -> list[str]:
        return [layer.digest for layer in self.layers_for(Slot(date.fromordinal(day))).get("aod", ())]

    def _overpasses(self, day: date) -> dict[datetime, list[Layer]]:
        return overpasses(self._dated.get(day, {}).get("aod", ()))

    def _at_slot(self, name: str, layers: list[Layer], slot: Slot) -> list[Layer]:
        overpass = slot.overpass_utc(self._timezone)
        if name == "aod" and overpass:
            return self._overpasses(slot.day).get(overpass, [])
        if name == "aod":
            return [layer for layer in layers if layer.source == FUSED] or layers
        layers = _of_highest_priority(layers)
        whole_day = [layer for layer in layers if layer.time is None]
        if overpass:
            gaps = {layer: abs(layer.time - overpass) for layer in layers if layer.time}
            nearest = min([*gaps.values(), _WEATHER_REACH])
            return [layer for layer, gap in gaps.items() if gap == nearest] or whole_day
        hours = [layer for layer in layers if layer.time] if self.covers(slot.day) else []
        return max(whole_day, hours, key=lambda some: max((layer.priority for layer in some), default=-math.inf))

    def _nearest_composites(self, day: date) -> Layers:
        nearest = {name: min(dated, key=lambda made: abs(made - day)) for name, dated in self._composites.items()}
        return {
            name: self._composites[name][made]
            for name, made in nearest.items()
            if abs(made - day).days <= COMPOSITE_REACH_DAYS
        }


def _of_highest_priority(layers: list[Layer]) -> list[Layer]:
    """For each hour, and for the whole day: a reanalysis before a forecast, and a short forecast before a long one."""
    if len({layer.priority for layer in layers}) == 1:
        return layers
    hours = [layer.time.replace(minute=0, second=0, microsecond=0) if layer.time else None for layer in layers]
    highest: dict[datetime | None, int] = {}
    for hour, layer in zip(hours, layers, strict=True):
        highest[hour] = max(highest.get(hour, layer.priority), layer.priority)
    return [layer for hour, layer in zip(hours, layers, strict=True) if layer.priority == highest[hour]]
