"""Pieces of HTML that pages and reports share. Templates escape every value, so users' text stays text."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from pm25core.present.maps.scales import Classes, Scale
from pm25core.present.text import Text, number, percent

TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    unit: str = ""
    note: str = ""
    tone: str = ""  # good or bad


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    colour: str
    words: str


@dataclass(frozen=True)
class Banner:
    title: str
    reason: str
    note: str
    colour: str


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(number=number, percent=percent)
    return environment


def piece(name: str, /, *arguments: Any) -> Markup:
    """One macro of pieces.html."""
    return Markup(getattr(templates().get_template("pieces.html").module, name)(*arguments))


def legend(scale: Scale, title: str, text: Text, gaps: bool = False) -> Markup:
    no_value = text("common.no_value") if gaps else ""
    if isinstance(scale, Classes):
        return piece("classes", title, scale.entries, no_value)
    colours = scale.stops
    limit = None
    if scale.limit and scale.low < scale.limit <= scale.high:
        limit = float(scale.position(np.array(scale.limit))), text("common.limit_mark", limit=scale.limit)
    return piece("ramp", title, colours, scale.ticks(), limit, no_value)
