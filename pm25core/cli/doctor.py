"""`pm25 doctor`: will this workspace run unattended? Each failure comes with its remedy."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pm25core.cli.options import Folder
from pm25core.cli.output import console
from pm25core.errors import Pm25Error, WorkspaceBusy, plain_message

if TYPE_CHECKING:
    from pm25core.config import Settings
    from pm25core.grid import Grid

_LEAST_FREE_GB = 2


def doctor(
    folder: Folder,
    notify: Annotated[bool, typer.Option("--notify", help="Also send a test message to each address.")] = False,
) -> None:
    """Check the settings, the disk, and each source with its credentials. It stores nothing."""
    from pm25core.config import load_settings
    from pm25core.workspace.checks import check_models

    settings = load_settings(folder)
    check_models(settings)
    grid, has_residents, database = _region(folder, settings)
    checks: dict[str, Callable[[], str]] = {
        "settings": partial(_settings, folder, settings),
        "database": lambda: database,
        "disk": partial(_disk, folder),
        "monitors": partial(_monitors, folder, settings),
        **{name: partial(_source, folder, settings, grid, name) for name in settings.sources.use},
        **_messages(settings, notify),
    }
    if settings.publish.folder:
        checks["public page"] = partial(_public_page, folder, settings)
    if settings.report.logo or settings.report.word_styles:
        checks["letterhead"] = partial(_letterhead, folder, settings)
    passed = [_report(name, check) for name, check in checks.items()]
    _print_missing(folder, settings, has_residents)
    raise typer.Exit(0 if all(passed) else 1)


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        console.print(f"ok      {name}: {check()}")
    except (Pm25Error, OSError) as failure:
        console.print(f"FAILED  {name}: {plain_message(failure)}", style="red")
        return False
    return True


def _print_missing(folder: Path, settings: "Settings", has_residents: bool) -> None:
    """Maps are made without these, so they fail nothing."""
    from pm25core.present.text import Text
    from pm25core.store.status import read_status
    from pm25core.topics.operations.missing import missing_inputs

    for each in missing_inputs(settings, read_status(folder), has_residents, Text()):
        console.print(f"missing {each.title}: {each.brings} {each.how}", style="yellow")


def _region(folder: Path, settings: "Settings") -> tuple["Grid", bool, str]:
    """Its grid, whether its outlines give residents, and the state of its database."""
    from pm25core.store.snapshot import open_snapshot
    from pm25core.workspace.open import read_workspace

    try:
        with read_workspace(folder, settings) as workspace:
            return workspace.grid, bool(workspace.cities["population"].count()), "it opens"
    except WorkspaceBusy:
        if snapshot := open_snapshot(folder):
            return snapshot.grid, bool(snapshot.cities["population"].count()), "a run is using it"
        raise


def _settings(folder: Path, settings: "Settings") -> str:
    from pm25core.store.status import read_status
    from pm25core.workspace.checks import check_covariates

    if grids := read_status(folder).grids:  # before the first, any may yet come
        check_covariates(settings, set(grids))
    return f"model {settings.model.name}, daily at {settings.schedule.daily_at}"


def _disk(folder: Path) -> str:
    from pm25core.store.layout import DATABASE

    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise Pm25Error(f"Nothing can be written in {folder} ({error.strerror}). Check its owner.") from None
    free_gb = shutil.disk_usage(folder).free / 2**30
    needed_gb = _LEAST_FREE_GB + (folder / DATABASE).stat().st_size / 2**30 / 10
    if free_gb < needed_gb:
        raise Pm25Error(
            f"Only {free_gb:.1f} GB are free. Make room for {needed_gb:.0f} GB, or lower sources.keep_days."
        )
    return f"{free_gb:,.0f} GB free"


def _monitors(folder: Path, settings: "Settings") -> str:
    from pm25core.sources import bringing_monitors
    from pm25core.store.status import read_status

    if names := bringing_monitors(settings.sources.use):
        return f"from {', '.join(names)}"
    if (monitors := read_status(folder).monitors) and monitors["stations"]:
        return f"{monitors['stations']:,}, from your own files"
    raise Pm25Error('There are none, and maps need them. Add "openaq" or "feeds" to sources.use, or use `pm25 ingest`.')


def _source(folder: Path, settings: "Settings", grid: "Grid", name: str) -> str:
    from pm25core.pipeline.download.fetch import odd_replies_explained, open_source
    from pm25core.sources.base import DownloadFolder

    with open_source(name, settings, grid, DownloadFolder(folder), attempts=1) as source, odd_replies_explained():
        return source.check()


def _messages(settings: "Settings", notify: bool) -> dict[str, Callable[[], str]]:
    """A check of each recipient."""
    from pm25core.scheduler import addresses, webhook
    from pm25core.scheduler.alerts import Recipient, recipients
    from pm25core.scheduler.health import Problem, worded

    def check(recipient: Recipient) -> str:
        events = ", ".join(recipient.events(settings))
        if isinstance(recipient, addresses.Address):
            events = f"{recipient.check().service_name}: {events}"
        if notify:
            recipient.send(settings, Problem("test", "test", worded("from_doctor")))
        return f"{'it took a test message' if notify else 'set; --notify sends a test message'} ({events})"

    def none() -> str:
        where = f"{addresses.VARIABLE}, or a webhook's in {webhook.VARIABLE}"
        if notify:
            raise Pm25Error(f"There is no address. Put some in {where}.")
        return f"none; addresses go in {where}"

    names = {
        each: f"address {each.place}" if isinstance(each, addresses.Address) else "webhook" for each in recipients()
    }
    return {name: partial(check, each) for each, name in names.items()} or {"messages": none}


def _public_page(folder: Path, settings: "Settings") -> str:
    from pm25core.pipeline.now.public import site_folder

    site = site_folder(folder, settings)
    tempfile.TemporaryFile(dir=next(each for each in (site, *site.parents) if each.exists())).close()
    return f"in {site}"


def _letterhead(folder: Path, settings: "Settings") -> str:
    from pm25core.present.documents.letterhead import check_letterhead, letterhead_of

    check_letterhead(letterhead_of(folder, settings))
    return "it can be read"
