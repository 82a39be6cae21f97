"""The table of hot spots under the map."""

from pm25core.analysis.hotspots import SURROUNDINGS_KM
from pm25core.present.marks import file_marks
from pm25core.topics.hotspots.figures import hot_spots
from pm25core.topics.hotspots.words import hot_spot_words
from pm25core.topics.maps.layers import MapTime
from pm25core.ui.page import View, show
from pm25core.ui.tables import show_table

_KINDS = {
    "rank": "whole",
    "city": "city",
    "excess": "tenths",
    "pm25": "tenths",
    "evidence": "text",
    "area_km2": "count",
    "people": "people",
    "persistence": "chance",
    "fires": "count",
    "nearest_monitor": "text",
    "nearest_monitor_km": "whole",
    "lat": "degrees",
    "lon": "degrees",
}


def show_hot_spots(view: View, map_time: MapTime) -> None:
    text = view.text
    spots = hot_spots(view.snapshot, map_time)
    show("section", text("hotspots.title"), hot_spot_words(spots, text))
    if spots.table.empty:
        return
    rows = spots.table.assign(evidence=[text(f"hotspots.evidence_{each}") for each in spots.table["evidence"]])
    columns = {
        name: (kind, text.about("hotspots", name) or text(f"column.{name}"))
        for name, kind in _KINDS.items()
        if rows[name].count()
    }
    show_table(
        view, rows, f"hotspots_{map_time.file_name}", columns, most_rows=10, marks=file_marks(view.snapshot, text)
    )
    persistence = text("hotspots.persistence_day" if map_time.slot else "hotspots.persistence_span")
    show("note", text.sentences(text("hotspots.method", km=SURROUNDINGS_KM), persistence))
