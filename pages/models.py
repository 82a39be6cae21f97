"""Can I trust the figure?"""

import pandas as pd

from pm25core.present.markup import Tile
from pm25core.present.text import UNIT, number
from pm25core.topics.accuracy import words as accuracy
from pm25core.topics.tabs import show_tabs
from pm25core.ui.page import open_page, show

view = open_page("models")
snapshot = view.snapshot
text = view.text

if snapshot.scores:
    leads = (accuracy.error_words, accuracy.model_words, accuracy.satellite_words)
    show("lead", text.sentences(*(words(snapshot, text) for words in leads)))
    own, baseline = pd.DataFrame(snapshot.scores[:2])[["mad", "rmse", "bias", "r2"]].astype(float).to_dict("records")
    tiles = [
        Tile(
            text(f"models.tile_{name}"),
            number(own[name], form),
            unit,
            text("models.alone", value=number(baseline[name], form)),
        )
        for name, form, unit in (("mad", ".1f", UNIT), ("rmse", ".1f", UNIT), ("bias", "+.1f", UNIT), ("r2", ".2f", ""))
    ]
    model = text.name("model", snapshot.maps["model"].iloc[-1])
    show("tiles", [*tiles, Tile(text("column.model"), model, note=text("models.role_selected"))])
    show("note", text.sentences(accuracy.weight_words(snapshot, text), accuracy.scheme_words(snapshot, text)))
else:
    show("lead", text("models.no_score"))

show_tabs(view, "models")
