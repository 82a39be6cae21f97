"""AirNow's hourly files, joined into one a local day and cut to the region."""

import csv
import io
from datetime import date, datetime

from pm25core.errors import SourceFailed
from pm25core.sources.base import Source
from pm25core.sources.web import NotPublished

# Every byte is a character in it, so site names pass through whatever their encoding.
_AS_BYTES = "latin-1"

Row = dict[str, str]


class AirNow(Source):
    title = "AirNow monitors"
    brings = "monitors"
    has_todays_hours = True
    revised_days = 3  # 72 hours
    megabytes_a_day = 25  # 24 files of the whole continent

    def fetch(self, day: date) -> bool:
        hours = self.area.hours(day)
        published = [rows for rows in self.web.each(self._published_rows, hours) if rows is not None]
        rows = [row for of_hour in published for row in of_hour]
        if rows:
            text = io.StringIO()
            columns = list(dict.fromkeys(column for row in rows for column in row if column))
            writer = csv.DictWriter(text, columns, extrasaction="ignore", quoting=csv.QUOTE_ALL)
            writer.writeheader()
            writer.writerows(rows)
            self.download_folder.put(f"HourlyAQObs_{day:%Y%m%d}.dat", text.getvalue().encode(_AS_BYTES))
        return len(published) == len(hours)

    def check(self) -> str:
        rows = self._rows(self.area.hours(self.days_ago(2))[12])
        if not rows:
            raise SourceFailed('AirNow has no PM2.5 monitor in or near the region. Use "openaq", "feeds" or the inbox.')
        return f"{len(rows)} monitors in or near the region"

    def _published_rows(self, hour: datetime) -> list[Row] | None:
        try:
            return self._rows(hour) if hour < self.now else None
        except NotPublished:
            return None

    def _rows(self, hour: datetime) -> list[Row]:
        reply = self.web.get(f"{self.settings.airnow_url}/{hour:%Y/%Y%m%d}/HourlyAQObs_{hour:%Y%m%d%H}.dat")
        table = csv.DictReader(io.StringIO(reply.content.removeprefix(b"\xef\xbb\xbf").decode(_AS_BYTES), newline=""))
        if not {"Longitude", "Latitude", "PM25"} <= set(table.fieldnames or ()):
            raise SourceFailed(f"{reply.host} did not send an AirNow table. Check sources.airnow_url.")
        return [row for row in table if row["PM25"] and self._is_near(row)]

    def _is_near(self, row: Row) -> bool:
        try:
            return self.area.holds(float(row["Longitude"]), float(row["Latitude"]))
        except ValueError:
            return False
