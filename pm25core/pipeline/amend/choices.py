"""Remembering how an editor had a table read, as a provider for every table with just those headings."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tomlkit

from pm25core import readers
from pm25core.config.files import ReadOptions
from pm25core.config.providers import Provider, load_provider, load_providers
from pm25core.errors import RefusedFile
from pm25core.fingerprint import digest
from pm25core.pipeline.ingest.delivery import reading_context
from pm25core.readers.ground import table
from pm25core.readers.ground.providers import options_of, provider_for
from pm25core.readers.isolation import read_file
from pm25core.readers.shapes import ReadContext
from pm25core.readers.summary import summarise
from pm25core.readers.tables.cells import Sheet
from pm25core.readers.tables.headings import heading_key
from pm25core.reasons import Reason
from pm25core.store.layout import PROVIDERS, write_bytes
from pm25core.workspace.open import Workspace


def context_of(workspace: Workspace, options: ReadOptions, *first: Provider) -> ReadContext:
    return reading_context(workspace, options, (*first, *load_providers(workspace.folder / PROVIDERS)))


def sheet_of(workspace: Workspace, path: Path, options: ReadOptions) -> Sheet | None:
    """None for any file but a table that can be read."""
    with suppress(Exception):  # whatever is wrong with it, its refusal says
        return table.first_sheet(path, context_of(workspace, options)) if readers.recognise(path) is table else None
    return None


def remembered(workspace: Workspace, sheet: Sheet) -> ReadOptions | None:
    kept = _kept_path(workspace, sheet)
    return options_of(load_provider(kept)) if kept.is_file() else None


@contextmanager
def earlier_choices_aside(workspace: Workspace, sheet: Sheet | None) -> Iterator[None]:
    """So that new choices can undo them. They come back unless others are remembered meanwhile."""
    if not (sheet and (kept := _kept_path(workspace, sheet)).is_file()):
        yield
        return
    earlier = kept.read_bytes()
    kept.unlink()
    try:
        yield
    finally:
        if not kept.exists():
            write_bytes(kept, earlier)


def remember(workspace: Workspace, path: Path, sheet: Sheet, options: ReadOptions) -> Reason:
    """Only if the provider reads the file as the options did. Returns what to say."""

    def figures(given: ReadOptions, *first: Provider) -> list[object]:
        context = context_of(workspace, given, *first)
        summary = summarise(read_file(path, context), context)
        return [summary[key] for key in ("variables", "start", "end", "stations")]

    provider = provider_for(sheet, path, context_of(workspace, options))
    with suppress(RefusedFile):
        if figures(ReadOptions(station=options.station, at=options.at), provider) == figures(options):
            text = tomlkit.dumps(provider.model_dump(mode="json", exclude_defaults=True))
            write_bytes(_kept_path(workspace, sheet), text.encode())
            return Reason("remembered_but_station" if options.station or options.at else "remembered")
    return Reason("not_remembered")


def _kept_path(workspace: Workspace, sheet: Sheet) -> Path:
    keys = sorted(set(map(heading_key, sheet.cells.columns.tolist())) - {""})
    return workspace.folder / PROVIDERS / f"chosen_{digest(keys)[:8]}.toml"
