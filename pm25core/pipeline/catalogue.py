"""Which stored layers describe which time slot."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache
from itertools import pairwise

from pm25core.slots import Slot, days_between, local_time
from pm25core.store.layers import Layer
from pm25core.variables import VARIABLES

# Granules of one pass follow each other by minutes; the next pass comes a hundred minutes later.
_ONE_PASS = timedelta(minutes=20)
_WEATHER_REACH = timedelta(hours=3)
COMPOSITE_REACH_DAYS = 32
_BRIDGED_GAP_DAYS = 7
_DAYTIME_HOURS = range(8, 19)

FUSED = "fused"  # the source of a day's AOD from several sensors

Layers = dict[str, list[Layer]]  # by variable


class Catalogue:
    def __init__(self, layers: Iterable[Layer], timezone: str, by_overpass: bool) -> None:
        self._timezone, self._by_overpass = timezone, by_overpass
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
        self.covers, self._aod_on = cache(self._covers), cache(self._list_aod)

    def covered_days(self) -> set[date]:
        """Days with gridded inputs, and short gaps between them: a wholly cloudy day may have no file."""
        days = sorted(day for day in self._dated if self.covers(day))
        gaps = (days_between(*pair) for pair in pairwise(days) if (pair[1] - pair[0]).days <= _BRIDGED_GAP_DAYS + 1)
        return set(days).union(*gaps)

    def _covers(self, day: date) -> bool:
        """A few night hours of a weather file that follows UTC days do not make a day covered."""
        return any(
            layer.time is None or name == "aod" or local_time(layer.time, self._timezone).hour in _DAYTIME_HOURS
            for name, layers in self._dated.get(day, {}).items()
            for layer in layers
        )

    def slots_on(self, day: date) -> list[Slot]:
        if not self._by_overpass:
            return [Slot(day)]
        return [Slot(day, local_time(start, self._timezone)) for start in self._overpasses(day)]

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
        if name == "aod" and slot.utc:
            return self._overpasses(slot.day).get(slot.utc, [])
        if name == "aod":
            return [layer for layer in layers if layer.source == FUSED] or layers
        layers = _of_highest_standing(layers)
        whole_day = [layer for layer in layers if layer.time is None]
        if slot.utc:
            gaps = {layer: abs(layer.time - slot.utc) for layer in layers if layer.time}
            nearest = min(*gaps.values(), _WEATHER_REACH, _WEATHER_REACH)
            return [layer for layer, gap in gaps.items() if gap == nearest] or whole_day
        hours = [layer for layer in layers if layer.time] if self.covers(slot.day) else []
        return max(whole_day, hours, key=lambda some: max((layer.standing for layer in some), default=-math.inf))

    def _nearest_composites(self, day: date) -> Layers:
        nearest = {name: min(dated, key=lambda made: abs(made - day)) for name, dated in self._composites.items()}
        return {
            name: self._composites[name][made]
            for name, made in nearest.items()
            if abs(made - day).days <= COMPOSITE_REACH_DAYS
        }


def overpasses(scenes: Iterable[Layer]) -> dict[datetime, list[Layer]]:
    """Scenes with a retrieval, given in order of time, under the minute at which their satellite's pass began."""
    passes: dict[datetime, list[Layer]] = {}
    starts: dict[str, datetime] = {}
    for layer in scenes:
        if layer.time and layer.valid_cells:
            if layer.source not in starts or layer.time - starts[layer.source] > _ONE_PASS:
                starts[layer.source] = layer.time.replace(second=0, microsecond=0)
            passes.setdefault(starts[layer.source], []).append(layer)
    return passes


def _of_highest_standing(layers: list[Layer]) -> list[Layer]:
    """For each hour, and for the whole day: a reanalysis before a forecast, and a short forecast before a long one."""
    if len({layer.standing for layer in layers}) == 1:
        return layers
    hours = [layer.time.replace(minute=0, second=0, microsecond=0) if layer.time else None for layer in layers]
    highest: dict[datetime | None, int] = {}
    for hour, layer in zip(hours, layers, strict=True):
        highest[hour] = max(highest.get(hour, layer.standing), layer.standing)
    return [layer for hour, layer in zip(hours, layers, strict=True) if layer.standing == highest[hour]]
