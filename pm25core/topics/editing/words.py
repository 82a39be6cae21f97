"""What an edit is, and what it would do, in words and tables."""

from datetime import date

import pandas as pd

from pm25core.clock import local_time
from pm25core.present.text import Text
from pm25core.store import edits
from pm25core.store.edits import Answer, Edit, Request, Understood
from pm25core.store.progress import Progress
from pm25core.topics.record.figures import with_pollutant


def edit_words(edit: Edit, text: Text) -> str:
    """As an order, such as "Close the days through 31 January 2019"."""
    about: dict[str, object] = {}
    for name, given in edit:
        if isinstance(given, date):
            about[name] = text.day(given)
        elif isinstance(given, list):
            about[name] = text.some(given)
        else:
            about[name] = given
    match edit:
        case edits.WithdrawStation():
            about["days"] = _days_words(edit.first, edit.last, text)
            about["station"] = with_pollutant(edit.station, edit.pollutant, text)
        case edits.Exclude():
            about["days"] = text.span(edit.first, edit.last)
            about["places"] = text.some(edit.cities + edit.stations) or text("edit.whole_region")
        case edits.SetTargets():
            parts = [
                f"{city} {text('edit.none') if target is None else format(target, 'g')}"
                for city, target in edit.targets.items()
            ]
            about["targets"] = text.some(parts, 20)
        case edits.SetCandidates(upload=None):
            return text("edit_of.no_candidates")
        case edits.SetRole():
            about["role"] = text(f"edit.role_{edit.role}")
    return text(f"edit_of.{edit.kind}", **about)


def effect_words(answer: Answer, text: Text) -> str:
    counts = [text(f"edit.{name}", count=count) for name, count in answer.changes.items() if count]
    readings = text("edit.readings", changes=text.listing(counts)) if counts else ""
    if not answer.remade:
        return readings
    span = text.span(answer.remade[0], answer.remade[-1])
    return text.sentences(readings, text("edit.remade", maps=len(answer.remade), span=span))


def moved_rows(answer: Answer, text: Text) -> pd.DataFrame:
    """The latest month first, and within it the largest move."""
    rows = pd.DataFrame(answer.moved)
    figures = rows.filter(like="monitor_").astype(float)
    size = (figures["monitor_mean_after"] - figures["monitor_mean_before"]).abs().fillna(float("inf"))
    order = rows.assign(size=-size, rank=figures["monitor_rank_after"]).sort_values(["size", "rank"])
    rows = order.sort_values("period", ascending=False, kind="stable")

    def move(name: str, form: str) -> list[str]:
        ends = figures.loc[rows.index, [f"{name}_before", f"{name}_after"]].to_numpy()
        pairs = (
            dict.fromkeys(text("edit.none") if pd.isna(each) else format(each, form) for each in pair) for pair in ends
        )
        return [" → ".join(pair) for pair in pairs]

    return pd.DataFrame(
        {
            text("period.month"): [text.day(date.fromisoformat(f"{each}-01"), "month") for each in rows["period"]],
            text("column.city"): rows["city"].tolist(),
            text("edit.mean"): move("monitor_mean", ".2f"),
            text("edit.rank"): move("monitor_rank", ".0f"),
            text("edit.days"): move("monitor_days", ".0f"),
        }
    )


def contents_words(file: Understood, timezone: str, text: Text) -> str:
    """What a file holds, of when, and by which clock."""
    summary = file.summary
    held = [text.name("variable", name) for name, figures in summary["variables"].items() if figures["count"]]
    parts = [text("edit.holds", variables=text.listing(held)) if held else ""]
    if file.stations:
        parts.append(text("edit.stations", count=len(file.stations)))
    if (pm25 := summary["variables"].get("pm25")) and pm25["count"]:
        parts.append(text("edit.values", count=pm25["count"], mean=pm25["mean"], low=pm25["min"], high=pm25["max"]))
    if summary["start"]:
        first, last = (_moment_words(summary[end], timezone, text) for end in ("start", "end"))
        parts.append(text("edit.from_to", first=first, last=last))
    if file.stations and "T" in (summary["start"] or ""):
        clock = summary["columns"].get("clock")
        parts.append(
            text("edit.clock_given", clock=clock, zone=timezone) if clock else text("edit.clock", zone=timezone)
        )
        parts.append(text("edit.hours_ending") if file.options.hour_ending else "")
    return text.sentences(*parts)


def progress_words(progress: Progress, text: Text) -> str:
    step = text.about("step", progress.step.split()[0].lower()) or text("step.other")
    count = text("edit.count", done=progress.done + 1, total=progress.total) if progress.total > 1 else ""
    return text("edit.running", step=step, count=count)


def journal_rows(journal: list[Request], timezone: str, text: Text) -> pd.DataFrame:
    """The latest first."""
    rows = [
        (
            f"{local_time(each.at, timezone):%F %H:%M}",
            each.who,
            edit_words(each.edit, text),
            each.reason or None,
            text.reason(each.error) if each.error else None,
        )
        for each in reversed(journal)
    ]
    table = pd.DataFrame(rows, columns=["when", "who", "change", "reason", "error"])
    return table.dropna(axis="columns", how="all")


def _days_words(first: date | None, last: date | None, text: Text) -> str:
    if first and last:
        return text.span(first, last)
    if first:
        return text("edit.days_from", day=text.day(first))
    return text("edit.days_until", day=text.day(last)) if last else text("edit.all_days")


def _moment_words(written: str, timezone: str, text: Text) -> str:
    if "T" not in written:
        return text.day(date.fromisoformat(written))
    return text.instant(pd.Timestamp(written).tz_convert(timezone))
