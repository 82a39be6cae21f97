"""The export of a report."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from pm25core.cli.export.common import (
    Basis,
    DocumentFile,
    Logo,
    WithoutExcluded,
    WordStyles,
    Zones,
    at_level,
    basis_for,
    document_writer,
    measured,
    published,
)
from pm25core.cli.options import Language, check_order, day_option
from pm25core.errors import Pm25Error, UsageError

if TYPE_CHECKING:
    from pm25core.periods import Period
    from pm25core.topics.report.subject import Subject

_LONGEST_YEARS = 10


def export_report(
    context: typer.Context,
    out: DocumentFile,
    month: Annotated[datetime | None, typer.Option(formats=["%Y-%m"], metavar="YYYY-MM", help="Of a month.")] = None,
    year: Annotated[int | None, typer.Option(min=1900, max=2200, metavar="YYYY", help="Of a year.")] = None,
    first: Annotated[date | None, day_option("--from", "The first day of any other span.")] = None,
    last: Annotated[date | None, day_option("--to", "Its last day.")] = None,
    city: Annotated[str | None, typer.Option(metavar="NAME", help="Of one city, or with --level one zone.")] = None,
    language: Language = "en",
    basis: Annotated[
        Basis | None,
        typer.Option(help="The mean that leads; by default, as `basis` in region.toml says."),
    ] = None,
    without_excluded: WithoutExcluded = False,
    pollutant: Annotated[str, typer.Option(help="pm25, pm10, no2, so2, co, o3, or index.")] = "pm25",
    level_name: Zones = "city",
    logo: Logo = None,
    word_styles: WordStyles = None,
) -> None:
    """The report of a month, a year or any span, as HTML, Word or Excel."""
    from pm25core.present.text import Text
    from pm25core.store.snapshot import REGION, city_called
    from pm25core.topics.question import INDEX, LeftOut, Question
    from pm25core.topics.report.document import nothing_to_report, report, subject_of, usual_basis

    write = document_writer(out, logo, word_styles)
    period = _period(month, year, first, last)
    snapshot, _ = at_level(published(context.obj), level_name, rolls_up=False)
    place = REGION if city is None else city_called(snapshot.cities, city)
    pollutant = measured(snapshot, pollutant, INDEX)
    basis = basis_for(pollutant, basis) or usual_basis(snapshot, period, place, pollutant)
    question = Question(period, basis, left_out=LeftOut(without_excluded), pollutant=pollutant)
    subject = subject_of(snapshot, question, Text(language), place)
    if nothing_to_report(subject):
        raise Pm25Error(_why_not(subject))
    write(snapshot, report(subject))


def _period(month: datetime | None, year: int | None, first: date | None, last: date | None) -> "Period":
    from pm25core.periods import Period, period_of
    from pm25core.topics.report.document import as_calendar_period

    if [bool(month), bool(year), bool(first or last)].count(True) != 1 or bool(first) != bool(last):
        raise UsageError("Give --month, or --year, or both --from and --to.")
    if not (first and last):
        return period_of(month.date(), "month") if month else period_of(date(year or 1, 1, 1), "year")
    check_order(first, last)
    if (last - first).days > _LONGEST_YEARS * 366:
        raise UsageError(f"A report covers at most {_LONGEST_YEARS} years; got {first} to {last}.")
    return as_calendar_period(Period(first, last))


def _why_not(subject: "Subject") -> str:
    from pm25core.topics.report.document import report_bases

    question, when = subject.question, subject.period.label
    who = f"{subject.name} has no" if subject.place else "No city has a"
    if question.pollutant != "pm25":
        return f"{who} measured mean of {question.pollutant} in {when}."
    if not report_bases(subject.snapshot, subject.period):
        days = subject.snapshot.ranked_days
        span = f"Figures run from {days[0]} to {days[-1]}." if days else "None is published."
        return f"There is no map in {when}, and no measured mean. {span}"
    advice = "Every day may be excluded." if question.left_out else "Choose another basis."
    return f"{who} mean on the basis '{question.basis}' in {when}. {advice}"
