"""Limits in words. Each `text` is of the limit's pollutant."""

from pm25core.companions import POLLUTANTS
from pm25core.present.text import Text
from pm25core.standards.limits import Limit


def limit_words(limit: Limit, text: Text) -> str:
    """What a year must keep to, as a sentence."""
    key = "hours" if limit.counts_hours and limit.statistic != "none" else limit.statistic
    return text.sentences(
        text(f"limit.rule_{key}", **_facts(limit, text)),
        text("limit.quarters") if limit.mean_of == "quarters" else "",
    )


def statistic_name(limit: Limit, text: Text) -> str:
    """What its figure is, as a heading."""
    kind = "exceedances" if limit.statistic == "none" else limit.statistic
    return text(f"limit.name_{'hours' if limit.counts_hours else kind}", **_facts(limit, text))


def statistic_title(limit: Limit, text: Text) -> str:
    """The same with what is allowed."""
    if limit.statistic == "none":
        return statistic_name(limit, text)
    most = allowance_words(limit, text)
    most = text("limit.over_years", most=most, years=limit.years_averaged) if limit.years_averaged > 1 else most
    return text("format.with_unit", name=statistic_name(limit, text), unit=most)


def allowance_words(limit: Limit, text: Text) -> str:
    if limit.statistic == "none":
        return text("monitors.only_counted")
    return text("limit.allowed", allowed=limit.allowed) if limit.is_a_count else text("limit.up_to", level=limit.level)


def daily_figure_words(text: Text) -> str:
    """Empty where a day's value is its mean."""
    return text("limit.of_eight_hours") if POLLUTANTS[text.pollutant].daily_figure == "8_hours" else ""


def _facts(limit: Limit, text: Text) -> dict[str, object]:
    return {
        "level": limit.level,
        "allowed": limit.allowed,
        "nth": limit.allowed + 1,
        "percentile": limit.percentile or 0,
        "figures": text(f"limit.figures_{limit.figure}"),
        "short": text(f"limit.short_{limit.figure}"),
    }
