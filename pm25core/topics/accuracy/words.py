"""How far the maps can be trusted, in words and tables."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

import pandas as pd

from pm25core.analysis.diagnostics import Gain, gain_over
from pm25core.config.model import ModelSettings
from pm25core.present.text import Text, percent
from pm25core.store.mapfiles import CellSource
from pm25core.store.now import HourlyScore
from pm25core.store.records import ComparisonResult
from pm25core.store.snapshot import Snapshot, cached_per_snapshot
from pm25core.topics.maps.layers import uses_satellite

_FIT = ("r2", "adjusted_r2", "rmse", "aicc", "moran_residuals", "moran_residuals_p")
_HELD_OUT = ("n", "r2", "rmse", "mad", "bias", "slope", "coverage")
_DEFAULT = ModelSettings().name
_MOSTLY = 0.9  # a weight from which the fallback is not worth a sentence
# Of the comparison's schemes, the most like a place without a monitor comes first.
HARDEST_FIRST = ("distance", "city", "block", "site", "station", "city_third", "loo", "day", "sample")


@cached_per_snapshot
def error_words(snapshot: Snapshot, text: Text) -> str:
    if not snapshot.scores:
        return text("models.no_score")
    score = snapshot.scores[0]
    mean = snapshot.held_out["measured"].mean()
    if score["cv"] != "distance":
        return text("models.error_at_monitors", mad=score["mad"], mean=mean)
    near = [each["mad"] for each in snapshot.scores if each["cv"] == "site" and each["mad"] != score["mad"]]
    is_other = len(near) == 2  # where monitors stand apart, the two schemes are one
    return text.sentences(
        text("models.error", mad=score["mad"], mean=mean), text("models.error_near", mad=near[0]) if is_other else ""
    )


@cached_per_snapshot
def scheme_words(snapshot: Snapshot, text: Text) -> str:
    score = snapshot.scores[0]
    span = text.span(*map(date.fromisoformat, (score["first_day"], score["last_day"])))
    methods = text.listing([str(method) for method in score["methods"]])
    key = "models.scheme_distance" if score["cv"] == "distance" else "models.scheme"
    return text.sentences(
        text(key, span=span, rows=score["n"]),
        sample_words(score, text),
        _distance_words(snapshot, text),
        text("models.method", methods=methods, model=score["model"]),
    )


def sample_words(figures: Mapping[str, Any], text: Text) -> str:
    """How precise a score is, if it rests on a sample of days."""
    if figures.get("share_of_days", 1) == 1:
        return ""
    return text("models.sample", **figures)


def _distance_words(snapshot: Snapshot, text: Text) -> str:
    """How well the withheld monitors stand for the map's cells."""
    withheld = snapshot.held_out["nearest_km"].median()
    cells = json.loads(snapshot.facts["typical_distance_km"])
    if cells is None or pd.isna(withheld):
        return ""
    words = text("models.distances", withheld=withheld, cells=cells)
    return text.sentences(words, text("models.distances_flatter")) if cells > 1.5 * withheld else words


@cached_per_snapshot
def model_words(snapshot: Snapshot, text: Text) -> str:
    """How the model does beside the monitors alone, and whether the default would do better."""
    score = snapshot.scores[0]
    if score["model"] == snapshot.scores[1]["model"]:
        return _default_words(snapshot, text)
    return text.sentences(
        _gain_words("model", gain_over(snapshot.held_out, "baseline"), text), _default_words(snapshot, text)
    )


@cached_per_snapshot
def weight_words(snapshot: Snapshot, text: Text) -> str:
    """How far the latest maps fall back on kriging, if they do."""
    weight = (snapshot.tuning(snapshot.slots[-1]).parameters or {}).get("tuned", {}).get("weight", 1)
    if weight >= _MOSTLY:
        return ""
    return text("models.weight_part", kriging=percent(1 - weight)) if weight else text("models.weight_none")


def hourly_words(score: HourlyScore, text: Text) -> str:
    figures = score.model_dump() | {"span": text.span(score.first_day, score.last_day)}
    return text("models.hourly_score", **figures)


def _default_words(snapshot: Snapshot, text: Text) -> str:
    errors = {(each["model"], each["cv"]): each["rmse"] for each in comparison_results(snapshot)}
    for scheme in HARDEST_FIRST:
        own = errors.get((snapshot.settings.model.name, scheme))
        default = errors.get((_DEFAULT, scheme))
        if own and default:
            if default > 0.99 * own:
                return ""
            return text(
                "models.default_wins", model=_DEFAULT, rmse=default, own=own, scheme=text.name("scheme", scheme)
            )
    return ""


@cached_per_snapshot
def satellite_words(snapshot: Snapshot, text: Text) -> str:
    """What the satellite itself adds, from the same model without it; even when that is nothing."""
    rows = snapshot.held_out
    compared = rows.dropna(subset="without_aod")
    if compared.empty:
        if (rows["source"] == CellSource.MODEL_WITH_SATELLITE).any():
            return text("models.satellite_unmeasured")
        return text("models.satellite_unused" if uses_satellite(snapshot) else "models.satellite_absent")
    words = _gain_words("satellite", gain_over(compared, "without_aod"), text)
    seen = compared[compared["source"] == CellSource.MODEL_WITH_SATELLITE]
    if 0 < len(seen) < len(compared):
        clear_sky = gain_over(seen, "without_aod")
        if clear_sky.is_clear and clear_sky.share >= 0.01:
            return text.sentences(words, text("models.satellite_where_seen", change=clear_sky.share))
    return words


def comparison_results(snapshot: Snapshot) -> list[ComparisonResult]:
    return snapshot.comparison.results if snapshot.comparison else []


def _gain_words(subject: str, gain: Gain, text: Text) -> str:
    # A model that loses is said to, whether or not by chance.
    verdict = "harms" if gain.share <= -0.01 and (gain.is_clear or subject == "model") else "nothing"
    if gain.share >= 0.01:
        verdict = "helps" if gain.is_clear else "perhaps"
    return text(f"models.{subject}_{verdict}", rmse=gain.rmse, baseline=gain.baseline_rmse, change=abs(gain.share))


@cached_per_snapshot
def comparison_table(snapshot: Snapshot) -> pd.DataFrame:
    """A row a model, the best first: its figures under each scheme, its fit to all rows, and any error's code."""
    rows: dict[str, dict[str, Any]] = {}
    results = comparison_results(snapshot)
    for result in results:
        name = result["model"]
        makes_the_maps = name == snapshot.settings.model.name and "not_in_maps" not in result
        role = "selected" if makes_the_maps else "baseline" if result["is_baseline"] else ""
        row = rows.setdefault(name, {"model": name, "method": result["method"], "role": role, "error": None})
        row |= {f"{result['cv']}_{figure}": result.get(figure) for figure in _HELD_OUT}
        row["error"] = row["error"] or result["error_code"]
    for result in results:
        rows[result["model"]] |= {f"fit_{figure}": (result["fit"] or {}).get(figure) for figure in _FIT}
    table = pd.DataFrame(list(rows.values()))
    table = table.astype(dict.fromkeys(table.columns.drop(["model", "method", "role", "error"]), float)).sort_values(
        f"{results[0]['cv']}_rmse"
    )
    return table[[*table.columns.drop("error"), "error"]]


def model_tables(snapshot: Snapshot) -> dict[str, dict[str, pd.DataFrame]]:
    """What each model shows of its inside. The maps' own tuning is the latest word on theirs."""
    tables = dict(snapshot.comparison.details) if snapshot.comparison else {}
    tuning = snapshot.tuning(snapshot.slots[-1])
    return {tuning.model: tables.pop(tuning.model, {}) | tuning.tables, **tables}


@cached_per_snapshot
def model_inputs(snapshot: Snapshot) -> pd.DataFrame:
    """The comparison's rows, with PM2.5 first."""
    wide = snapshot.table("comparison_inputs").pivot(
        index=["station_id", "time_local"], columns="variable", values="value"
    )
    return wide[sorted(wide.columns, key=lambda name: (name != "pm25", name != "aod", name))].reset_index(drop=True)
