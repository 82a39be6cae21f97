"""The providers whose tables are known, one TOML file each; and which of them a table is from."""

import re
from functools import cache
from pathlib import Path

from pm25core.config.files import ReadOptions
from pm25core.config.providers import Provider, Signs, load_providers
from pm25core.readers.shapes import ReadContext
from pm25core.readers.tables.cells import Sheet
from pm25core.readers.tables.headings import heading_key

OWN = Provider(name="station table", recognise=(Signs(file="."),), feed="own")
_AS_OPTIONS = ("clock", "hour_ending", "date_order", "invalid_flags")


@cache
def shipped() -> tuple[Provider, ...]:
    return load_providers(Path(__file__).parent)


def expected_headings(context: ReadContext) -> frozenset[str]:
    """The keys of the headings that help to find a header."""
    named = [text for headings in context.options.column.values() for text in headings.split("|")]
    for provider in (*context.providers, *shipped()):
        named += [text for signs in provider.recognise for text in signs.headings]
    return frozenset(map(heading_key, named)) - {""}


def provider_of(sheet: Sheet, path: Path, context: ReadContext) -> Provider:
    keys = set(map(heading_key, sheet.cells.columns.tolist()))
    title = "\n".join(sheet.title_lines)

    def shows(signs: Signs) -> bool:
        searches = ((signs.header, sheet.header_line), (signs.title, title), (signs.file, path.name))
        has_headings = all(heading_key(text) in keys for text in signs.headings)
        if signs.only and not keys <= {"", *map(heading_key, signs.headings)}:
            return False
        return has_headings and all(re.search(pattern, text, re.I | re.M) for pattern, text in searches)

    return next((each for each in (*context.providers, *shipped()) if any(map(shows, each.recognise))), OWN)


def provider_for(sheet: Sheet, path: Path, context: ReadContext) -> Provider:
    """One that reads tables with just these headings as the options say. They may say more than a provider can."""
    options = context.options
    found = provider_of(sheet, path, context)
    given = {name: getattr(options, name) for name in _AS_OPTIONS}
    return found.model_copy(
        update={name: each for name, each in given.items() if each}
        | {
            "name": f"a table like {path.name}",
            "recognise": (Signs(headings=tuple(filter(heading_key, sheet.cells.columns)) or ("",), only=True),),
            "column": found.column | options.column,
            "units": found.units | options.gas_unit | ({"pm25": options.unit} if options.unit else {}),
        }
    )


def options_of(provider: Provider) -> ReadOptions:
    """Those from which `provider_for` made it."""
    given = {name: each for name in _AS_OPTIONS if (each := getattr(provider, name))}
    return ReadOptions(column=provider.column, unit=provider.units.get("pm25"), **given)
