"""The workspace's stations while files come in, so that no file has to look them up in the database."""

from pm25core.observations import stations
from pm25core.readers.shapes import Feed
from pm25core.sites import Directory, Site
from pm25core.store.database import Database


class Register:
    def __init__(self, db: Database) -> None:
        stored = stations.load_stations(db)
        self.sites = {site.station_id: site for site in Site.each_of(stored)}
        reporting = stored.dropna(subset="feed")
        self.feeds: dict[str, int] = dict(
            zip(reporting["station_id"].tolist(), reporting["feed"].tolist(), strict=True)
        )
        # For telling who is who, a station keeps the place that a withdrawn file gave it.
        self.directory = Directory(self.sites.values())
        for station_id, (lon, lat) in stations.last_positions(db).items():
            self.directory.put(self.sites[station_id]._replace(lon=lon, lat=lat))

    def describe(self, said: Site) -> None:
        if (known := self.sites.get(said.station_id)) is None:
            self.sites[said.station_id] = said
            self.directory.put(said)
        elif said.is_described and said != known:
            self.sites[said.station_id] = known.updated_by(said)
            self.directory.put(self.directory.by_id[said.station_id].updated_by(said))

    def note_feed(self, station_id: str, feed: Feed) -> None:
        """A station has the best feed that has brought it PM2.5."""
        self.feeds[station_id] = min(int(feed), self.feeds.get(station_id, int(feed)))
