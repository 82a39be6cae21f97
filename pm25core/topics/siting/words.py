"""The network's plan in sentences."""

import pandas as pd

from pm25core.present.text import Text, number, percent
from pm25core.topics.siting.figures import NetworkPlan


def plan_words(plan: NetworkPlan, text: Text) -> str:
    first = plan.proposed.iloc[0]
    cut = -plan.proposed["error_change_percent"].sum()
    errors = plan.error, plan.proposed["error_after"].iloc[-1]
    before, after = (number(each, ".1f" if errors[0] - errors[1] > 0.3 else ".2f") for each in errors)
    sites = text.count("new_monitor", len(plan.proposed))
    gain = text(f"siting.gain_{plan.weighting}", sites=sites, cut=percent(cut / 100), before=before, after=after)
    if pd.notna(first["name"]):
        return text.sentences(gain, text("siting.first", place=first["name"]))
    return text.sentences(gain, text("siting.first_in", place=first["city"]) if pd.notna(first["city"]) else "")


def silent_words(plan: NetworkPlan, text: Text) -> str:
    return text("siting.silent", names=text.some(plan.silent)) if plan.silent else ""


def loss_words(existing: pd.DataFrame, text: Text) -> str:
    dearest = existing.iloc[0]
    return text.sentences(
        text("siting.dearest", monitor=dearest["label"], rise=dearest["error_change_percent"]),
        text("siting.one_by_one"),
    )


def reasons_to_stay(existing: pd.DataFrame, text: Text) -> list[str | None]:
    marks = ("is_only_one", "exceeds_limit")
    return [" · ".join(text(f"siting.{mark}") for mark in marks if row[mark]) or None for _, row in existing.iterrows()]
