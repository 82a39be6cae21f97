"""NOAA's Global Forecast System, every three hours: only the byte ranges of the fields that are used."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from itertools import zip_longest
from typing import ClassVar

from pm25core.advice import DAYS_AHEAD
from pm25core.errors import SourceFailed
from pm25core.sources.base import InputKind, Source
from pm25core.sources.web import Denied, NotPublished, Transient

_FIELDS = {
    ("HPBL", "surface"),
    ("PRES", "surface"),
    ("TMP", "2 m above ground"),
    ("RH", "2 m above ground"),
    ("UGRD", "10 m above ground"),
    ("VGRD", "10 m above ground"),
}
_RAIN = ("APCP", "surface")
_ATMOS_FOLDER_SINCE = datetime(2021, 3, 23)
# A run is out within six hours. One that is still missing after this long will not come.
_OVERDUE = timedelta(hours=18)
_BETWEEN_RUNS = 6  # hours

ByteRange = tuple[int, int | None]


@dataclass
class Gfs(Source):
    title = "NOAA GFS weather"
    brings: ClassVar[InputKind | None] = "weather"
    megabytes_a_day: ClassVar[float] = 50

    _in_version_17: bool = False  # the layout that last answered, which is tried first

    def fetch(self, day: date) -> bool:
        hours = self.area.hours(day)
        # A file just after midnight holds the rain of the day's last hours.
        hours += [hours[-1] + timedelta(hours=later) for later in (1, 2)]
        return self.fetch_each(self._fetch_hour, [hour for hour in hours if hour.hour % 3 == 0])

    def fetch_ahead(self) -> None:
        """One run a day: the last to begin before today did, or if that is not out, the one before."""
        start = self.area.period(self.days_ago(0))[0]
        end = self.area.period(self.days_ago(-DAYS_AHEAD))[1]
        latest = start.replace(hour=start.hour - start.hour % _BETWEEN_RUNS, minute=0)
        for run in (latest, latest - timedelta(hours=_BETWEEN_RUNS)):
            *steps, last = range(3, (end - run) // timedelta(hours=1) + 3, 3)
            if self._fetch_forecast(run, last):
                if self.fetch_each(partial(self._fetch_forecast, run), steps) and run == latest:
                    return
                break
        raise NotPublished  # so that a later run asks again

    @staticmethod
    def name_of(run: datetime, step: int) -> str:
        return f"gfs.{run:%Y%m%d}.t{run:%H}z.pgrb2.0p25.f{step:03}.grib2"

    def check(self) -> str:
        url, spans = self._locate(datetime.combine(self.days_ago(2), datetime.min.time()), _BETWEEN_RUNS)
        self.web.get_range(url, spans[0][0], spans[0][0] + 3)
        return "a recent forecast has the fields"

    def fetch_step(self, run: datetime, step: int) -> bytes:
        """The GRIB messages of one forecast hour. Raises NotPublished, or SourceFailed if its file is broken."""
        url, spans = self._locate(run, step)
        messages = [self.web.get_range(url, *span) for span in spans]
        if not all(message.startswith(b"GRIB") and message.endswith(b"7777") for message in messages):
            raise SourceFailed(
                f"The index of {self.name_of(run, step)} does not match the file. A later run tries again."
            )
        return b"".join(messages)

    def _take(self, run: datetime, step: int) -> None:
        self.download_folder.put(self.name_of(run, step), self.fetch_step(run, step))

    def _fetch_forecast(self, run: datetime, step: int) -> bool:
        try:
            if not self.download_folder.has(self.name_of(run, step)):
                self._take(run, step)
        except NotPublished:
            return False
        return True

    def _fetch_hour(self, hour: datetime) -> bool:
        """Whether the shortest forecast for the hour has come. Until it does, the run before it stands in.

        Step 0 has no rain, so step 6 is taken instead.
        """
        step = hour.hour % _BETWEEN_RUNS or _BETWEEN_RUNS
        run = hour - timedelta(hours=step)
        before = run - timedelta(hours=_BETWEEN_RUNS), step + _BETWEEN_RUNS
        # The outlook may have left the longer forecast here, which is no reason to do without the shorter.
        if self.download_folder.has(self.name_of(run, step)):
            return True
        try:
            self._take(run, step)
        except (Transient, Denied):
            raise
        except SourceFailed as failure:
            if isinstance(failure, NotPublished) and self.now - run < _OVERDUE:
                return False
            try:
                if not self.download_folder.has(self.name_of(*before)):
                    self._take(*before)
            except NotPublished:
                if not isinstance(failure, NotPublished):
                    raise failure from None
            return False
        return True

    def _locate(self, run: datetime, step: int) -> tuple[str, list[ByteRange]]:
        """A file's address, in whichever layout has it, and where its fields lie."""
        usual = self._in_version_17
        try:
            return self._indexed(run, step, usual)
        except NotPublished:
            return self._indexed(run, step, not usual)

    def _indexed(self, run: datetime, step: int, in_version_17: bool) -> tuple[str, list[ByteRange]]:
        folder = f"{self.settings.gfs_url}/gfs.{run:%Y%m%d/%H}"
        if in_version_17:
            url = f"{folder}/products/atmos/grib2/0p25/gfs.t{run:%H}z.pres_a.0p25.f{step:03}.grib2"
        else:
            url = f"{folder}{'/atmos' * (run >= _ATMOS_FOLDER_SINCE)}/gfs.t{run:%H}z.pgrb2.0p25.f{step:03}"
        index = self.web.get(f"{url}.idx").content.decode("latin-1")
        self._in_version_17 = in_version_17
        return url, wanted_ranges(index)


def wanted_ranges(index: str) -> list[ByteRange]:
    """From lines of `number:first byte:run:name:level:step:`. A message ends where the next begins."""
    lines = [parts for line in index.splitlines() if len(parts := line.split(":")) > 5 and parts[1].isdecimal()]
    starts = sorted({int(parts[1]) for parts in lines})
    following = dict(zip_longest(starts, starts[1:]))
    found: dict[tuple[str, str], int] = {}
    for _, start, _, name, level, *_ in lines:
        if (name, level) in _FIELDS | {_RAIN}:
            found.setdefault((name, level), int(start))
    if missing := _FIELDS - found.keys():
        names = ", ".join(sorted(name for name, _ in missing))
        raise SourceFailed(f"The GFS index does not list {names}. Check sources.gfs_url.")
    return [(start, end - 1 if (end := following[start]) else None) for start in sorted(set(found.values()))]
