"""Placing the sites in each set of zones."""

import pandas as pd
import shapely

from pm25core.pipeline.ingest.stations import innermost_at
from pm25core.store import zones
from pm25core.workspace.open import Workspace


def locate_in_zones(workspace: Workspace) -> None:
    """Zones may overlap, so a site can be in several. The caller opens the transaction."""
    db = workspace.db
    places = db.execute("SELECT DISTINCT lon, lat FROM site_spans ORDER BY ALL").df()
    lon, lat = places["lon"].to_numpy(float), places["lat"].to_numpy(float)
    for zone_set in zones.load_zone_sets(db):
        outlines = zones.load_zones(db, zone_set.number)
        own = places.assign(city_id=innermost_at(outlines, lon, lat), is_own=True).dropna()
        # Outlines may count on past 180°.
        found = [outlines.sindex.query(shapely.points(lon + turn, lat), predicate="within") for turn in (0, 360)]
        others = [
            places.iloc[place].assign(city_id=outlines["city_id"].to_numpy()[zone], is_own=False)
            for place, zone in found
        ]
        rows = pd.concat([own, *others]).drop_duplicates(["lon", "lat", "city_id"])
        zones.replace_rows(db, "zone_sites", zone_set.number, rows)
