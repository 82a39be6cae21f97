"""`pm25 compare`: models side by side on one station table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pm25core.cli import reading
from pm25core.cli.comparison_rows import RowPrinter
from pm25core.cli.forecast import compare_forecasts
from pm25core.cli.options import AsJson, Language
from pm25core.cli.output import errors, print_json
from pm25core.cli.steps import showing_steps
from pm25core.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd

    from pm25core.config.files import ReadOptions
    from pm25core.validation.comparison import Comparison

Period = Literal["day", "month", "season", "year"]
# mgwr is left out: its package's search takes minutes.
_USUAL_MODELS = ("fusion", "ols", "gwr", "twr", "gtwr", "esf", "lme", "lme_gwr", "lme_gam", "idw")


@reading.with_options(reading.OF_TABLES)
def compare(
    path: Annotated[Path, typer.Argument(metavar="TABLE", help="A station table.", exists=True, dir_okay=False)],
    models: Annotated[str | None, typer.Option(metavar="a,b", help="By default, all but mgwr.")] = None,
    covariates: Annotated[str | None, typer.Option(metavar="x,y", help="By default, all that are usable.")] = None,
    cv: Annotated[
        str | None,
        typer.Option(
            metavar="SCHEME", help="station (default), sample, city, block, day, city_third, loo; or several."
        ),
    ] = None,
    period: Annotated[Period | None, typer.Option(help="Average each station over such periods first.")] = None,
    preset: Annotated[str | None, typer.Option(help="A paper's models, covariates, screening and scheme.")] = None,
    predictions: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write out-of-fold estimates.")] = None,
    forecast: Annotated[bool, typer.Option("--forecast", help="Replay forecasts of the table's days instead.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write the papers' tables and figures, as one file.")
    ] = None,
    language: Language = "en",
    as_json: AsJson = False,
    *,
    options: "ReadOptions",
) -> None:
    """Fit models to a station table, and score them on held-out rows beside the monitors-only baseline."""
    import pandas as pd
    from threadpoolctl import threadpool_limits

    from pm25core.cli.station_table import table_to_compare
    from pm25core.models import PRESETS, parameter_names
    from pm25core.models.base import one_of
    from pm25core.parallel import Workers
    from pm25core.present.exports.tables import csv_bytes
    from pm25core.store.layout import write_bytes
    from pm25core.validation.comparison import Comparison

    if predictions and (predictions.suffix.lower() != ".csv" or predictions.resolve() == path.resolve()):
        raise UsageError(f"--predictions must name a .csv file other than the table; got '{predictions}'.")
    if report and (report.suffix.lower() not in (".html", ".htm") or report.resolve() == path.resolve()):
        raise UsageError(f"--report must name an .html file other than the table; got '{report}'.")
    if forecast:
        if models or cv or period or preset:
            raise UsageError("--forecast takes only --covariates, --predictions, --report and --json.")
        compare_forecasts(path, options, _listed(covariates), predictions, as_json, report, language)
        return
    recipe = PRESETS[one_of("--preset", preset, PRESETS)] if preset else None
    names = _listed(models) or ([*recipe.rivals, str(preset)] if recipe else list(_USUAL_MODELS))
    accepted = {name: parameter_names(name) for name in names}
    period = period or (recipe.period if recipe else None)
    prepared = table_to_compare(path, options, _listed(covariates), period, recipe)
    common = (recipe.parameters_with(prepared.covariates) if recipe else {}) | ({"period": period} if period else {})
    entrants = {name: {key: common[key] for key in accepted[name] & common.keys()} for name in names}
    schemes = _listed(cv) or [recipe.scheme if recipe else "station"]
    printer = RowPrinter(names)
    on_scored = None if as_json else printer.add
    with threadpool_limits(1, "blas"), showing_steps() as track, Workers(track, processes=0) as workers:
        comparison = Comparison(
            prepared.table, entrants, prepared.covariates, schemes, workers, prepared.indirect, period, on_scored
        )
    results = comparison.results()
    if predictions:
        rows = pd.concat(comparison.predictions.values()).round({"estimate": 4})
        write_bytes(predictions, csv_bytes(rows.rename(columns={"time_local": "time"})))
    if as_json:
        print_json(results)
    else:
        printer.finish(results)
    if report:
        with threadpool_limits(1, "blas"):
            write_bytes(report, _report(comparison, prepared.unaveraged, path.name, language).encode())
        errors.print(f"Wrote {report}.")


def _report(comparison: "Comparison", unaveraged: "pd.DataFrame | None", title: str, language: str) -> str:
    from pm25core.models.points import clock_times
    from pm25core.present.text import Text
    from pm25core.topics.study.report import study_report
    from pm25core.validation.study import study_tables

    text = Text(language)
    table = comparison.table if unaveraged is None else unaveraged
    days = clock_times(table).dt.date
    about = text(
        "study.of_table",
        rows=len(table),
        stations=table["station_id"].nunique(),
        span=text.span(days.min(), days.max()),
        covariates=text.listing([text.name("variable", name) for name in comparison.covariates]) or text("fresh.none"),
    )
    averaged = text("study.averaged", period=text(f"period.{comparison.period}").lower()) if comparison.period else ""
    failures = [
        text("study.failed", model=name, scheme=text.name("scheme", scheme), reason=reason.words(language))
        for name, entry in comparison.entries.items()
        for scheme, reason in entry.errors.items()
    ]
    study = study_tables(comparison, bool(table["lat"].mean() < 0), unaveraged)
    return study_report(study, title, [text.sentences(about, averaged), *failures], text)


def _listed(text: str | None) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in (text or "").split(",") if name.strip()))
