"""Options that say what a file does not say about itself."""

from datetime import date
from typing import Annotated, Literal

import typer

from pm25core.cli.options import day_option

VariableName = Annotated[str | None, typer.Option("--variable", help="What a grid holds, such as aod or pblh.")]
Scale = Annotated[float | None, typer.Option(help="The factor for a grid's stored numbers, such as 0.001.")]
Fill = Annotated[float | None, typer.Option(help="The number that stands for a missing value.")]
Unit = Annotated[str | None, typer.Option(help="The unit of a grid, or of a table's PM2.5, such as K or mg/m3.")]
GridDay = Annotated[date | None, day_option("--date", "The day that a grid describes.")]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read dates like 01/02/03.")]
HourEnding = Annotated[bool, typer.Option("--hour-ending", help="A table's times mark the end of their hour.")]
InvalidFlags = Annotated[str | None, typer.Option(metavar="A,B", help="A table's flags that mark a bad reading.")]
Legend = Annotated[str | None, typer.Option(help='Land-cover classes, such as igbp or "forest=1,2 urban=8".')]
