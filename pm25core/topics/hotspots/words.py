"""Hot spots, in sentences."""

from pm25core.present.text import Text
from pm25core.topics.hotspots.figures import HotSpots


def hot_spot_words(spots: HotSpots, text: Text) -> str:
    """How many there are and which is worst; and what such a map cannot show."""
    if not spots.has_errors:
        return text("hotspots.no_errors")
    caveat = text("hotspots.monitors_alone") if spots.of_monitors_alone else ""
    if spots.table.empty:
        return text.sentences(text("hotspots.none"), caveat)
    worst = spots.table.iloc[0]
    count = text.count("high_monitor" if spots.of_monitors_alone else "hot_spot", len(spots.table))
    found = text("hotspots.worst", city=worst["city"], excess=worst["excess"])
    guesses = (spots.table["evidence"] == "land").sum()
    guessed = text("hotspots.guesses", count=guesses) if guesses and len(spots.table) > 1 else ""
    return text.sentences(count, guessed, found, caveat or text(f"hotspots.rests_{worst['evidence']}"))
