"""Can I trust the figure?"""

from pm25core.present import accuracy
from pm25core.present.markup import Tile
from pm25core.present.text import UNIT, number
from pm25core.ui.models.accuracy import show_accuracy
from pm25core.ui.models.comparison import show_comparison
from pm25core.ui.models.inputs import show_inputs
from pm25core.ui.models.inside import show_inside
from pm25core.ui.models.monitors import show_monitors
from pm25core.ui.page import open_page, show

view = open_page("models")
snapshot, text = view.snapshot, view.text

if snapshot.scores:
    show("lead", text.sentences(accuracy.error_words(snapshot, text), accuracy.satellite_words(snapshot, text)))
    own, baseline = (
        {name: float("nan") if value is None else value for name, value in each.items()} for each in snapshot.scores
    )
    tiles = [
        Tile(
            text(f"models.tile_{name}"),
            number(own[name], form),
            unit,
            text("models.alone", value=number(baseline[name], form)),
        )
        for name, form, unit in (("mad", ".1f", UNIT), ("rmse", ".1f", UNIT), ("bias", "+.1f", UNIT), ("r2", ".2f", ""))
    ]
    show(
        "tiles",
        [*tiles, Tile(text("column.model"), snapshot.maps["model"].iloc[-1], note=text("models.role_selected"))],
    )
    show("note", accuracy.scheme_words(snapshot, text))
else:
    show("lead", text("models.no_score"))

parts = {
    "accuracy": show_accuracy,
    "monitors": show_monitors,
    "comparison": show_comparison,
    "inside": show_inside,
    "inputs": show_inputs,
}
tab, container = view.address.tabs("tab", {name: text(f"models.tab_{name}") for name in parts})
with container:
    parts[tab](view)
