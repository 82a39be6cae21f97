"""Commands that say what the region is: `init` and `boundaries`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pm25core.cli.amending import amending, announce
from pm25core.cli.options import Folder
from pm25core.cli.output import console
from pm25core.errors import UsageError

if TYPE_CHECKING:
    from pm25core.config.sources import SourceSettings
    from pm25core.workspace.place import Place

_BORDERS = "Borders may differ from the official ones."
_NAMED = 12
_FILE_HELP = "GeoJSON, GeoPackage or shapefile; one feature a city."
_NAME_HELP = "The field with each city's name."
NameField = Annotated[str, typer.Option(help=_NAME_HELP)]
Box = Annotated[str | None, typer.Option(metavar="W,S,E,N", help="Clip the region, in degrees.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=VALUE", help="Only these features. Repeat it for more values or fields."),
]
PopulationField = Annotated[str | None, typer.Option(help="The field with each one's residents.")]
IdField = Annotated[str | None, typer.Option(help="The field with each one's unique code.")]
ParentField = Annotated[str | None, typer.Option(help="The field with each one's province or state.")]


def init(
    folder: Folder,
    place: Annotated[
        str | None, typer.Option(metavar='"REGION, COUNTRY"', help="Fetch its outlines from geoBoundaries.")
    ] = None,
    level: Annotated[
        int | None, typer.Option(min=0, help="With --place, the level of the cities; by default the one below it.")
    ] = None,
    boundaries_url: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of geoBoundaries' …/api/current/gbOpen.")
    ] = None,
    boundaries: Annotated[Path | None, typer.Option(help=f"In place of --place: {_FILE_HELP}")] = None,
    name_field: Annotated[str | None, typer.Option(help=_NAME_HELP)] = None,
    timezone: Annotated[
        str | None, typer.Option(help="The region's time zone, such as Asia/Shanghai; by default from the outlines.")
    ] = None,
    bbox: Box = None,
    where: Where = None,
    resolution_km: Annotated[float | None, typer.Option(help="The side of a cell; by default from the area.")] = None,
    population_field: PopulationField = None,
    id_field: IdField = None,
    parent_field: ParentField = None,
    target: Annotated[
        Literal["daily", "overpass"] | None, typer.Option(help="Map daily means (default), or overpass hours.")
    ] = None,
    standard: Annotated[
        str | None, typer.Option(help="cn, us, eu, in, who or FILE.toml; by default the country's.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The model, or preset, that makes the maps.")] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Download each day's data from services that need no account.")
    ] = False,
) -> None:
    """Make a workspace for a region, with a commented region.toml."""
    from pm25core.readers.boundaries import BoundaryFields, read_cities
    from pm25core.workspace.create import check_is_free, create_workspace

    check_is_free(folder)
    box = _parse_bbox(bbox) if bbox else None
    region = _given(timezone=timezone, resolution_km=resolution_km, standard=standard)
    country = None
    if place and not (boundaries or name_field or where or population_field or id_field or parent_field):
        found = _find_place(place, level, box, boundaries_url)
        cities, country = found.cities, found.country
        region |= {"name": found.name, "credit": f"{found.level.credit} {_BORDERS}"}
    elif boundaries and name_field and not (place or boundaries_url or level is not None):
        fields = BoundaryFields(name_field, id_field, parent_field, population_field)
        cities = read_cities(boundaries, fields, box, parse_where(where))
    else:
        raise UsageError(
            'Give either --place "REGION, COUNTRY", with any --level and --boundaries-url; '
            "or --boundaries FILE and --name-field NAME, with any --where and other fields."
        )
    settings, grid = create_workspace(folder, cities, region, _given(name=model, target=target), live, country)
    console.print(
        f"Made {folder}: {_counted(len(cities))}, cells of {grid.cell_km:g} km, "
        f"standard {settings.region.standard}, model {settings.model.name}.",
        style="bold",
    )
    if not timezone:
        console.print(f"Days follow the time zone {settings.region.timezone}.")
    quoted = shlex.quote(str(folder))
    if live:
        _print_sources(settings.sources)
        console.print(f"Next: pm25 doctor {quoted}, then pm25 serve {quoted} --edit")
    else:
        console.print(f"Next: pm25 ingest {quoted} FILES...")


def _find_place(written: str, level: int | None, box: tuple[float, ...] | None, mirror: str | None) -> "Place":
    from pm25core.config.sources import check_address
    from pm25core.sources.geoboundaries import ADDRESS
    from pm25core.workspace.place import find_place

    try:
        check_address(mirror or ADDRESS, "--boundaries-url")
    except ValueError as error:
        raise UsageError(str(error)) from None
    place = find_place(written, level, box, mirror or ADDRESS)
    names = place.cities["city"].tolist()
    console.print(f"Found {place.name}: {', '.join(names[:_NAMED])}{', …' if len(names) > _NAMED else '.'}")
    for words in (*place.notes, place.level.credit, _BORDERS):
        console.print(f"  {words}")
    return place


def _print_sources(sources: "SourceSettings") -> None:
    from pm25core.sources import bringing_monitors, history_sizes

    console.print(f"Sources: {', '.join(sources.use)}.")
    sizes = history_sizes(sources)
    parts = ", ".join(f"{name} {days:,} days ({megabytes / 1000:,.1f} GB)" for name, (days, megabytes) in sizes.items())
    console.print(
        f"The first run maps the latest day. Runs then fetch the past, for the outlook and to compare with last year: "
        f"{parts}. That is about {sum(megabytes for _, megabytes in sizes.values()) / 1000:,.0f} GB for a province. "
        "To fetch less, lower sources.start_days in region.toml."
    )
    if not bringing_monitors(sources.use):
        console.print(
            'Maps also need monitors, and none of these has any. Add "openaq" or "feeds" to sources.use in '
            "region.toml, upload the readings in the browser, or put them in inbox/.",
            style="yellow",
        )


def boundaries(
    folder: Folder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_FILE_HELP, show_default=False)],
    name_field: NameField,
    bbox: Box = None,
    where: Where = None,
    population_field: PopulationField = None,
    id_field: IdField = None,
    parent_field: ParentField = None,
) -> None:
    """Give a workspace new outlines. Every reading stays, and the next run makes the maps again."""
    from pm25core.pipeline.amend.boundaries import replace_boundaries
    from pm25core.readers.boundaries import BoundaryFields, read_cities

    fields = BoundaryFields(name_field, id_field, parent_field, population_field)
    cities = read_cities(file, fields, _parse_bbox(bbox) if bbox else None, parse_where(where))
    with amending(folder) as workspace:
        before = workspace.cities
        enlarged = replace_boundaries(workspace, cities)
        console.print(f"The region now has {_counted(len(cities))}, in place of {len(before):,}.", style="bold")
        for column, option in (("population", "--population-field"), ("parent", "--parent-field")):
            if before[column].count() and not cities[column].count():
                console.print(
                    f"  The earlier ones had a {column}. To keep that, repeat this with {option}.", style="yellow"
                )
        if enlarged:
            console.print(
                "  The grid has grown. Satellite and weather files in the inbox will be read again for the new area; "
                "ingest any others again yourself.",
                style="yellow",
            )
        announce(workspace, folder)


def _counted(cities: int) -> str:
    return f"{cities:,} {'city' if cities == 1 else 'cities'}"


def parse_where(conditions: list[str] | None) -> list[tuple[str, str]]:
    pairs = []
    for condition in conditions or []:
        name, _, text = condition.partition("=")
        if not (name.strip() and text.strip()):
            raise UsageError(f"--where needs a field and a value, like --where province=Henan; got '{condition}'.")
        pairs.append((name.strip(), text))
    return pairs


def _given(**settings: Any) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _parse_bbox(text: str) -> tuple[float, ...]:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"--bbox needs four numbers, like --bbox=-87,31.6,-81.4,36.2; got '{text}'.") from None
    if not (-180 <= west < east <= 360 and -90 <= south < north <= 90):
        raise UsageError(f"--bbox must be west, south, east, north in degrees, in that order; got '{text}'.")
    return west, south, east, north
