"""The exports that put the maps to use: the toll on health, and the network."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pm25core.cli.export.common import Levels, TableFile, at_level, published, table_writer, warn_of_failing_maps, write
from pm25core.cli.output import console, print_cautions
from pm25core.errors import Pm25Error, UsageError
from pm25core.store.layout import CANDIDATES

if TYPE_CHECKING:
    import pandas as pd

    from pm25core.config.health import Assumptions


def export_health(
    context: typer.Context,
    year: Annotated[int, typer.Option(min=1900, max=2200, metavar="YYYY", help="The calendar year.")],
    out: TableFile,
    death_rate: Annotated[float | None, typer.Option(help="Yearly deaths per 100,000 of all residents.")] = None,
    relative_risk: Annotated[float | None, typer.Option(help="For 10 µg/m³ above 5, log-linear.")] = None,
    relative_risk_bounds: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Its 95% interval.")
    ] = None,
    target: Annotated[float | None, typer.Option(help="The annual mean for avoidable_deaths.")] = None,
    level_name: Levels = "city",
) -> None:
    """A year's deaths that are attributable to PM2.5, and who breathes what."""
    from dataclasses import replace

    from pm25core.config import load_settings
    from pm25core.present.text import Text
    from pm25core.store.snapshot import REGION
    from pm25core.topics.people import words
    from pm25core.topics.people.export import health_export
    from pm25core.topics.people.figures import HealthQuestion, Toll

    writer = table_writer(out)
    given = _checked(
        death_rate=death_rate, relative_risk=relative_risk, relative_risk_bounds=relative_risk_bounds, target=target
    )
    snapshot, level = at_level(published(context.obj), level_name)
    settings = load_settings(context.obj)
    answer = Toll(snapshot, HealthQuestion(year, level, given), settings.health)
    text = Text()
    if answer.obstacle:
        raise Pm25Error(text(answer.obstacle, year=year))
    write(out, writer(health_export(answer), snapshot, level))
    whole = Toll(snapshot, replace(answer.question, level="region"), settings.health)
    shown, place = (answer, answer.first_known) if whole.obstacle else (whole, REGION)
    console.print(words.toll_words(shown, place, text), style="bold")
    print_cautions(words.cautions(shown, place, text))
    console.print(words.method_words(shown, place, text))
    if not answer.table["deaths"].count():
        console.print("For deaths, give --death-rate, or death_rate under [health] in region.toml.")
    if settings.targets != snapshot.settings.targets:
        console.print("The changes under [targets] count from the next run.", style="yellow")
    warn_of_failing_maps(snapshot)


def export_network(
    context: typer.Context,
    out: TableFile,
    add: Annotated[int, typer.Option(min=0, max=200, metavar="N", help="How many sites to propose.")] = 5,
    by: Annotated[
        Literal["people", "area"] | None, typer.Option(help="Where the error counts; people, if they are known.")
    ] = None,
    candidates: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Choose among these: a table with name, lon and lat."),
    ] = None,
) -> None:
    """Where the next monitors should go, and what losing each present one would cost the map."""
    from pm25core.present.text import Text
    from pm25core.topics.siting.figures import PUBLISHED_SITES, candidates_digest, network_export, network_plan
    from pm25core.topics.siting.words import plan_words, silent_words

    writer = table_writer(out)
    if candidates and out.exists() and out.samefile(candidates):
        raise UsageError(f"--out would overwrite {candidates}, the list of candidates. Name another file.")
    snapshot = published(context.obj)
    rows = snapshot.table("network")
    basis = snapshot.table("network_basis")
    is_as_published = (basis["problem"].isna() & (basis["file"] == candidates_digest(context.obj))).any()
    if rows.empty or candidates or add > PUBLISHED_SITES or not is_as_published:
        rows = _network_anew(context.obj, add, candidates)
    if rows.empty:
        raise Pm25Error("No map has monitors and a fitted covariance yet, so no site can be judged.")
    by = by or ("people" if (rows["weighting"] == "people").any() else "area")
    if by not in set(rows["weighting"]):
        raise UsageError("The region's people are not all known. Ingest a population raster, or use --by area.")
    plan = network_plan(snapshot, rows, by, add)
    write(out, writer(network_export(snapshot, plan)))
    if add:
        console.print(plan_words(plan, Text()), style="bold")
    print_cautions(filter(None, [silent_words(plan, Text())]))
    warn_of_failing_maps(snapshot)


def _network_anew(folder: Path, count: int, candidates: Path | None) -> "pd.DataFrame":
    from pm25core.pipeline.evaluate.network import NetworkStudy
    from pm25core.pipeline.match.station_table import Matcher
    from pm25core.pipeline.publish.network import read_candidates
    from pm25core.pipeline.publish.snapshot import present_maps
    from pm25core.workspace.open import open_workspace

    path = candidates or folder / CANDIDATES
    with open_workspace(folder) as workspace:
        places = read_candidates(workspace, path) if path.is_file() else None
        return NetworkStudy(workspace, Matcher(workspace), present_maps(workspace)).rows(count, places)


def _checked(**options: object) -> "Assumptions":
    from pydantic import ValidationError

    from pm25core.config.health import Assumptions

    try:
        return Assumptions.model_validate(options)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(next(iter(problem["loc"]), "relative_risk_bounds"))
        cause = problem["msg"].removeprefix("Value error, ")
        raise UsageError(f"--{name.replace('_', '-')}: {cause}. {Assumptions.model_fields[name].description}") from None
