"""What the comparison of models rests on, and which to trust."""

import pandas as pd

from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.accuracy.words import HARDEST_FIRST, comparison_table, sample_words

_AS_GOOD = 1.02
_LEAST_READINGS = 200
_LEAST_DAYS = 10


def hardest_scheme(table: pd.DataFrame) -> str | None:
    """Of those with scores in a comparison's table."""
    return next((each for each in HARDEST_FIRST if f"{each}_rmse" in table and table[f"{each}_rmse"].count()), None)


def trust_words(snapshot: Snapshot, text: Text) -> str:
    table = comparison_table(snapshot).set_index("model")
    scheme = hardest_scheme(table)
    if scheme is None:
        return text("models.none_scored")
    rows = _scored_rows(snapshot)
    if len(rows) < _LEAST_READINGS or rows["day"].nunique() < _LEAST_DAYS:
        return text("models.few_readings", rows=len(rows), days=text.count("day", rows["day"].nunique()))
    errors = table[f"{scheme}_rmse"].dropna()
    best = errors.idxmin()
    words = text("models.trust", scheme=text.name("scheme", scheme), best=text.name("model", best), rmse=errors[best])
    selected = snapshot.settings.model.name
    if selected not in errors:
        return words
    assert snapshot.comparison
    if lacking := {name for each in snapshot.comparison.results for name in each.get("not_in_maps", ())}:
        inputs = text.listing([text.name("variable", name) for name in sorted(lacking)])
        return text.sentences(words, text("models.trust_unmapped", inputs=inputs))
    verdict = "selected" if selected == best else "close" if errors[selected] <= _AS_GOOD * errors[best] else "worse"
    own = text(f"models.trust_{verdict}", selected=text.name("model", selected), rmse=errors[selected])
    return text.sentences(words, own)


def rows_words(snapshot: Snapshot, text: Text) -> str:
    rows = _scored_rows(snapshot)
    if rows.empty or snapshot.comparison is None:
        return ""
    words = text(
        "models.comparison_rows",
        rows=len(rows),
        monitors=text.count("monitor", rows["station_id"].nunique()),
        days=text.count("day", rows["day"].nunique()),
        span=text.span(rows["day"].min().date(), rows["day"].max().date()),
        covariates=text.listing([text.name("variable", name) for name in ["pm25", *snapshot.comparison.covariates]]),
    )
    scheme = hardest_scheme(comparison_table(snapshot))
    selected = snapshot.settings.model.name
    own = [each for each in snapshot.comparison.results if (each["model"], each["cv"]) == (selected, scheme)]
    return text.sentences(words, *(sample_words(each, text) for each in own))


@cached_per_snapshot
def _scored_rows(snapshot: Snapshot) -> pd.DataFrame:
    """The `station_id` and `day` of the readings in the largest test."""
    assert snapshot.comparison
    largest = max(snapshot.comparison.results, key=lambda result: result.get("n") or 0)
    rows = snapshot.comparison_predictions(largest["model"], largest["cv"])
    return rows[["station_id"]].assign(day=rows["time_local"].dt.normalize())
