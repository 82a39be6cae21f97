"""Options that say what a file does not say about itself, for every command that reads files."""

import functools
import inspect
import shlex
from collections.abc import Callable
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from pm25core.cli.options import day_option
from pm25core.errors import UsageError

if TYPE_CHECKING:
    from pm25core.config.files import ReadOptions

Command = Callable[..., None]

# Under the names of `ReadOptions`.
OF_TABLES: dict[str, Any] = {
    "fill": Annotated[float | None, typer.Option(help="The number that stands for a missing value.")],
    "unit": Annotated[str | None, typer.Option(help="The unit of a grid, or of a table's PM2.5, such as K or mg/m3.")],
    "date_order": Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read dates like 01/02/03.")],
    "hour_ending": Annotated[bool, typer.Option("--hour-ending", help="A table's times mark the end of their hour.")],
    "invalid_flags": Annotated[
        str | None, typer.Option(metavar="A,B", help="A table's flags that mark a bad reading.")
    ],
    "column": Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADING",
            help="What a table's column is: station_id, name, city, lon, lat, date, time, hour, pm25, flag, unit, "
            "parameter, value, or a companion or variable. pm25=* says that every other column is a station's PM2.5.",
        ),
    ],
    "station": Annotated[str | None, typer.Option(metavar="ID", help="The station of a table that names none.")],
    "at": Annotated[str | None, typer.Option(metavar="LON,LAT", help="Where a table's one station is.")],
    "clock": Annotated[
        str | None, typer.Option(metavar="ZONE", help="The clock of a table's times, like Europe/Berlin or UTC+1.")
    ],
    "averaging": Annotated[Literal["hour", "day"] | None, typer.Option(help="What a table's values are the means of.")],
    "gas_unit": Annotated[
        list[str] | None, typer.Option(metavar="GAS=UNIT", help="The unit of a gas that has none, like no2=ppb.")
    ],
    "encoding": Annotated[str | None, typer.Option(metavar="NAME", help="A table's encoding, like cp1250 or big5.")],
}
OF_ANY_FILE: dict[str, Any] = {
    "variable": Annotated[str | None, typer.Option(help="What a grid holds, such as aod or pblh.")],
    "scale": Annotated[float | None, typer.Option(help="The factor for a grid's stored numbers, such as 0.001.")],
    "day": Annotated[date | None, day_option("--date", "The day that a grid describes.")],
    "legend": Annotated[str | None, typer.Option(help='Land-cover classes, such as igbp or "forest=1,2 urban=8".')],
} | OF_TABLES


def with_options(offered: dict[str, Any]) -> Callable[[Command], Command]:
    """Typer has no groups of options. This shows it these in place of a command's `options`, which receives them."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathering(**given: Any) -> None:
            from pydantic import ValidationError

            from pm25core.config.files import ReadOptions

            try:
                options = ReadOptions(**{name: given.pop(name) for name in offered})
            except ValidationError as error:
                problem = error.errors()[0]
                cause = problem["msg"].removeprefix("Value error, ")
                raise UsageError(f"--{str(problem['loc'][0]).replace('_', '-')}: {cause}.") from None
            command(**given, options=options)

        shown = [each for each in inspect.signature(command).parameters.values() if each.name != "options"] + [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=False if name == "hour_ending" else None
            )
            for name, kind in offered.items()
        ]
        gathering.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        gathering.__annotations__ = {each.name: each.annotation for each in shown}
        return gathering

    return decorate


def command_to_try(start: list[str], options: "ReadOptions", refusal: str | BaseException) -> str:
    """A new line with the whole command, if the refusal suggests options; or else nothing."""
    from pm25core.readers.ground.advice import suggested_options
    from pm25core.reasons import Reason

    suggested = suggested_options(Reason.of(refusal))
    if not suggested:
        return ""
    roles = {word.partition("=")[0] for word in shlex.split(suggested)}
    kept = options.model_copy(
        update={"column": {role: text for role, text in options.column.items() if role not in roles}}
    )
    return f"\n{shlex.join(['pm25', *start, *kept.arguments])} {suggested}"
