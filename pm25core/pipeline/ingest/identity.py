"""Which stored station each station of a file is. This is the one place that decides it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import PurePosixPath

import pandas as pd

from pm25core.errors import RefusedFile
from pm25core.observations import stations
from pm25core.pipeline.ingest.batch import Batch
from pm25core.readers.shapes import Feed, ReadContext, Readings
from pm25core.reasons import Reason
from pm25core.sites import Site, is_local_id

# Of the readings that two places share in time, so many must be equal for them to be one station.
_SAME_VALUES = 0.9


def stored_ids(
    batch: Batch, given: list[Site], readings: Readings | None, path: str, context: ReadContext
) -> dict[str, str]:
    """The id to store each of a file's stations under."""
    return _Identifier(batch, given, readings, path, context).ids()


class _Identifier:
    def __init__(
        self, batch: Batch, given: list[Site], readings: Readings | None, path: str, context: ReadContext
    ) -> None:
        self._batch = batch
        self._directory = batch.register.directory
        self._readings = readings
        self._path = path
        self._context = context
        self._given = given
        self._ids: dict[str, str] = {}
        self._taken: set[str] = set()

    def ids(self) -> dict[str, str]:
        unmatched = []
        # Those that say where they are choose first.
        for site in sorted(self._given, key=lambda each: not each.is_placed):
            alike = [each for each in self._free_namesakes(site) if not site.is_apart_from(each)]
            if alike:
                self._match(site, (alike[0] if len(alike) == 1 else self._one_of(site, alike)).station_id)
            else:
                unmatched.append(site)
        corrected = self._corrected(unmatched)
        for site in unmatched:
            if site.station_id in corrected:
                self._context.count(Reason("position_corrected"))
                self._match(site, corrected[site.station_id])
            elif site.station_id in self._directory.by_id:
                self._context.count(Reason("id_at_another_place"))
                self._match(site, site.qualified_id)
            else:
                self._match(site, site.station_id)
        return self._ids

    def _match(self, site: Site, station_id: str) -> None:
        if station_id.partition(" (")[0] != site.station_id.partition(" (")[0]:
            self._context.count(Reason("id_joined"))
        self._ids[site.station_id] = station_id
        self._taken.add(station_id)

    def _free_namesakes(self, site: Site) -> list[Site]:
        return [each for each in self._directory.namesakes_of(site) if each.station_id not in self._taken]

    @cached_property
    def _stored_ids(self) -> set[str]:
        """Of all the namesakes of the file's stations."""
        return {each.station_id for site in self._given for each in self._directory.namesakes_of(site)}

    @cached_property
    def _placed_by(self) -> dict[str, list[str]]:
        return defaultdict(list, stations.placing_paths(self._batch.database(), self._stored_ids))

    def _one_of(self, site: Site, alike: list[Site]) -> Site:
        """Where several fit: by position, spelling, city, name, and then the file or folder that placed them."""
        folder = PurePosixPath(self._path).parent
        tests: list[Callable[[Site], object]] = [
            lambda each: site.is_placed and each.is_placed,
            lambda each: each.given_id == site.given_id,
            lambda each: each.city and each.city == site.city,
            lambda each: not site.has_another_name(each),
            lambda each: self._placed_by[each.station_id],
            lambda each: self._path in self._placed_by[each.station_id],
            lambda each: any(PurePosixPath(path).parent == folder for path in self._placed_by[each.station_id]),
        ]
        for test in tests:
            if len(alike) == 1:
                return alike[0]
            alike = list(filter(test, alike)) or alike
        if site.is_placed:
            return min(alike, key=lambda each: abs(each.lon - site.lon) + abs(each.lat - site.lat))
        ids = [each.station_id for each in alike]
        is_own = self._readings is None or self._readings.feed == Feed.OWN
        if len(alike) > 1 and is_own and stations.report_side_by_side(self._batch.database(), ids):
            raise RefusedFile(Reason("ambiguous_station", station=site.given_id, stations=", ".join(ids)))
        # One monitor that has moved: it is where it last was.
        return alike[ids.index(stations.latest_placed(self._batch.database(), ids))]

    def _corrected(self, unmatched: list[Site]) -> dict[str, str]:
        """For those at a new place that only correct a position, the stored id."""
        moved = {site: others for site in unmatched if site.is_placed and (others := self._free_namesakes(site))}
        if not moved:
            return {}
        return self._with_same_values(moved, self._readings) if self._readings else self._corrected_by_list(moved)

    def _with_same_values(self, moved: dict[Site, list[Site]], readings: Readings) -> dict[str, str]:
        rows = readings.table[readings.table["station_id"].isin([site.station_id for site in moved])]
        rows = rows.dropna(subset="pm25").astype({"station_id": "str"})
        if rows.empty:
            return {}
        pairs = pd.DataFrame(
            [(site.station_id, each.station_id) for site, others in moved.items() for each in others],
            columns=["station_id", "stored_id"],
        )
        stored = stations.delivered_values(
            self._batch.database(), pairs["stored_id"].tolist(), rows["day"].min(), rows["day"].max()
        )
        stored = stored.rename(columns={"station_id": "stored_id", "value": "stored"}).astype({"stored_id": "str"})
        shared = rows.merge(pairs).merge(stored, on=["stored_id", "day", "time_utc"])
        equal = (shared["pm25"] - shared["stored"]).abs() < 1e-6
        times = [shared[name] for name in ("station_id", "stored_id", "day", "time_utc")]
        shares = equal.groupby(times, dropna=False).any().groupby(level=[0, 1]).mean()
        return dict(shares[shares >= _SAME_VALUES].index.tolist())

    def _corrected_by_list(self, moved: dict[Site, list[Site]]) -> dict[str, str]:
        """A list corrects positions, unless its cities or names show other stations.

        One that moves most of the stations that another file placed could be either, and is refused.
        """
        corrected = {}
        disputed = []
        for site, others in moved.items():
            alike = [each for each in others if not _is_another(site, each)]
            if alike:
                # The station that has the id itself, where a move has given it a namesake.
                stored = next((each for each in alike if each.station_id == site.station_id), alike[0])
                corrected[site.station_id] = stored.station_id
                paths = self._placed_by[stored.station_id]
                if paths and paths[-1] and self._path not in paths and is_local_id(site.given_id, site.name):
                    disputed.append((site.given_id, PurePosixPath(paths[-1]).name))
        if len(disputed) > max(1, len(self._stored_ids) / 2):
            station, other = disputed[0]
            raise RefusedFile(Reason("list_moves_stations", count=len(disputed), station=station, other=other))
        return corrected


def _is_another(site: Site, stored: Site) -> bool:
    """Whether anything but the position differs."""
    is_renamed = site.has_another_name(stored) and is_local_id(site.given_id, site.name)
    return is_renamed or site.is_in_another_city(stored) or site.given_id not in (stored.given_id, stored.station_id)
