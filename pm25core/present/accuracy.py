"""How far the maps can be trusted, in words and tables."""

from datetime import date
from typing import Any

import pandas as pd

from pm25core.analysis.diagnostics import Gain, gain_over_baseline
from pm25core.present.layers import uses_satellite
from pm25core.present.text import Text
from pm25core.store.snapshot import Snapshot, Source, remembered

_FIT = ("r2", "adjusted_r2", "rmse", "aicc", "moran_residuals", "moran_residuals_p")
_HELD_OUT = ("n", "r2", "rmse", "mad", "bias", "slope", "coverage")


def error_words(snapshot: Snapshot, text: Text) -> str:
    if not snapshot.scores:
        return text("models.no_score")
    score = snapshot.scores[0]
    return text("models.error", mad=score["mad"], mean=snapshot.held_out["measured"].mean())


def scheme_words(snapshot: Snapshot, text: Text) -> str:
    score = snapshot.scores[0]
    span = text.span(*(date.fromisoformat(score[end]) for end in ("first_day", "last_day")))
    return text("models.scheme", span=span, rows=score["n"])


@remembered
def satellite_words(snapshot: Snapshot, text: Text) -> str:
    """What the satellite adds here, even when that is nothing."""
    rows = snapshot.held_out
    seen = rows[rows["source"] == Source.MODEL_WITH_SATELLITE]
    if seen.empty:
        return text("models.satellite_unused" if uses_satellite(snapshot) else "models.satellite_absent")
    overall, clear_sky = gain_over_baseline(rows), gain_over_baseline(seen)
    words = _gain_words(overall, text)
    if len(seen) < len(rows) and clear_sky.is_clear and clear_sky.share >= 0.01:
        return text.sentences(words, text("models.satellite_where_seen", change=clear_sky.share))
    return words


def _gain_words(gain: Gain, text: Text) -> str:
    verdict = "harms" if gain.is_clear and gain.share <= -0.01 else "nothing"
    if gain.share >= 0.01:
        verdict = "helps" if gain.is_clear else "perhaps"
    return text(f"models.satellite_{verdict}", rmse=gain.rmse, baseline=gain.baseline_rmse, change=abs(gain.share))


@remembered
def comparison_table(snapshot: Snapshot) -> pd.DataFrame:
    """A row a model, the best first: its figures under each scheme, then those of its fit to all rows."""
    rows: dict[str, dict[str, Any]] = {}
    results = (snapshot.comparison or {}).get("results", [])
    for result in results:
        name = result["model"]
        role = "selected" if name == snapshot.settings.model.name else "baseline" if result["is_baseline"] else ""
        row = rows.setdefault(name, {"model": name, "role": role, "error": None})
        row |= {f"{result['cv']}_{figure}": result.get(figure) for figure in _HELD_OUT}
        row["error"] = row["error"] or result["error"]
    for result in results:
        rows[result["model"]] |= {f"fit_{figure}": (result["fit"] or {}).get(figure) for figure in _FIT}
    table = pd.DataFrame(list(rows.values()))
    table = table.astype(dict.fromkeys(table.columns[3:], float)).sort_values(f"{results[0]['cv']}_rmse")
    return table[[*table.columns.drop("error"), "error"]]


def model_tables(snapshot: Snapshot) -> dict[str, dict[str, pd.DataFrame]]:
    """What each model shows of its inside. The maps' own tuning is the latest word on theirs."""
    details = (snapshot.comparison or {}).get("details", {})
    tables = {model: {name: pd.DataFrame(rows) for name, rows in own.items()} for model, own in details.items()}
    tuning = snapshot.tuning(snapshot.maps.index[-1])
    return {tuning["model"]: tables.pop(tuning["model"], {}) | tuning["tables"], **tables}


@remembered
def model_inputs(snapshot: Snapshot) -> pd.DataFrame:
    """The comparison's rows, with PM2.5 first."""
    wide = snapshot.table("comparison_inputs").pivot(index=["station_id", "time"], columns="variable", values="value")
    return wide[sorted(wide.columns, key=lambda name: (name != "pm25", name != "aod", name))].reset_index(drop=True)
