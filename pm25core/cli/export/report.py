"""The export of the monthly report."""

from datetime import datetime
from typing import Annotated

import typer

from pm25core.cli.export.common import (
    PAGE_SUFFIXES,
    Basis,
    PageFile,
    WithoutExcluded,
    Zones,
    at_level,
    basis_for,
    by_suffix,
    measured,
    published,
    write,
)
from pm25core.cli.options import Language


def export_report(
    context: typer.Context,
    month: Annotated[datetime, typer.Option(formats=["%Y-%m"], metavar="YYYY-MM", help="The report's month.")],
    out: PageFile,
    language: Language = "en",
    basis: Annotated[
        Basis | None,
        typer.Option(help="The mean that leads; by default, as `basis` in region.toml says."),
    ] = None,
    without_excluded: WithoutExcluded = False,
    pollutant: Annotated[str, typer.Option(help="pm25, pm10, no2, so2, co, o3, or index.")] = "pm25",
    level_name: Zones = "city",
) -> None:
    """A month's report, as one printable file."""
    from pm25core.periods import period_of
    from pm25core.present.text import Text
    from pm25core.topics.question import INDEX, LeftOut, Question, lead_basis
    from pm25core.topics.report.monthly import monthly_report

    writer = by_suffix(out, dict.fromkeys(PAGE_SUFFIXES, monthly_report))
    snapshot, _ = at_level(published(context.obj), level_name, rolls_up=False)
    period = period_of(month.date(), "month")
    pollutant = measured(snapshot, pollutant, INDEX)
    basis = basis_for(pollutant, basis) or lead_basis(snapshot.by_cities, period)
    question = Question(period, basis, left_out=LeftOut(without_excluded), pollutant=pollutant)
    write(out, writer(snapshot, question, Text(language)).encode())
