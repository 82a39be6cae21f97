"""Commands that open the dashboard: `serve` and `demo`."""

import os
import re
import runpy
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from pm25core.cli.options import Folder
from pm25core.cli.output import console, print_run
from pm25core.cli.steps import showing_steps
from pm25core.errors import UsageError
from pm25core.store.layout import DEMO_FOLDER, REAL_DEMO_FOLDER

Port = Annotated[int, typer.Option(min=1, max=65535, help="The dashboard's port.")]
_DAYS_BEFORE_OPENING = 40
_LOCAL = "127.0.0.1"
_OWN_NAMES = (_LOCAL, "localhost", "::1")
_RESTART_SECONDS = 10


def serve(
    folder: Folder,
    port: Port = 8501,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = _LOCAL,
    schedule: Annotated[
        bool, typer.Option(help="Run the pipeline daily, and when inbox/ or the settings change.")
    ] = True,
    public_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="The host name under which a reverse proxy shares it.")
    ] = None,
    sign_in: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An OpenID provider, and the people to admit.")
    ] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Let the browser upload files and change data.")] = False,
) -> None:
    """Start the dashboard and the scheduler. Stop both with Ctrl+C."""
    from pm25core.config import load_settings

    load_settings(folder)
    if edit and not sign_in and (public_name or host not in _OWN_NAMES):
        raise UsageError("--edit with --public-name or --host would let anyone change the data. Add --sign-in.")
    flags = _name_flags(host, public_name) + (_sign_in_flags(sign_in, edit) if sign_in else [])
    _check_address(host, port)
    _dashboard(folder, host, port, flags, schedule=schedule, edit=edit)


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to build it; by default in data/.")
    ] = None,
    real: Annotated[bool, typer.Option("--real", help="June 2004 around Atlanta, from real data.")] = False,
    serve: Annotated[bool, typer.Option(help="Open the dashboard when it is built.")] = True,
    port: Port = 8501,
) -> None:
    """Build a simulated region, or a real one, send it through the pipeline, and open the dashboard."""
    from pm25core.demo import prepare_demo
    from pm25core.demo.atlanta import prepare_atlanta
    from pm25core.pipeline.run import run

    if serve:
        _check_address(_LOCAL, port)
    folder = folder or (REAL_DEMO_FOLDER if real else DEMO_FOLDER)
    first = None
    with showing_steps() as track:
        if real:
            prepare_atlanta(folder)
        elif (simulated := prepare_demo(folder, track=track)) and serve:
            first = simulated.days[-_DAYS_BEFORE_OPENING]
        summary = run(folder, first, track=track, scoring=not serve)
    print_run(summary, folder)
    if serve:
        console.print(f"{'The' if real else 'Earlier months and the'} scores follow while the dashboard is open.")
        flags = _name_flags(_LOCAL, None)
        _dashboard(folder, _LOCAL, port, flags, schedule=True, edit=True, open_browser=sys.stdout.isatty())


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
        ) from None


def _name_flags(host: str, public_name: str | None) -> list[str]:
    """If any name were answered, a web site could point its own at this machine and read the pages."""
    if public_name and not re.fullmatch(r"[\w.-]+", public_name, re.ASCII):
        raise UsageError("--public-name is a host name alone, like pm25.example.org.")
    if not public_name and host not in _OWN_NAMES:
        return []  # it is shared on purpose, under names that we do not know
    return [f"--server.allowedHosts={name}" for name in (*_OWN_NAMES, public_name) if name]


def _sign_in_flags(path: Path, edit: bool) -> list[str]:
    from pm25core.config.sign_in import SIGN_IN_FILE, load_sign_in

    if not load_sign_in(path).editors and edit:
        raise UsageError(f'--edit needs the people who may edit in {path}, like editors = ["chief@example.org"].')
    if path.suffix != ".toml":
        raise UsageError(f"Streamlit reads secrets only from a file whose name ends in .toml. Rename {path}.")
    if not find_spec("authlib"):
        raise UsageError("--sign-in needs Authlib: install pm25core[sign-in].")
    os.environ[SIGN_IN_FILE] = str(path.absolute())
    return [f"--secrets.files={path.absolute()}"]


@contextmanager
def _worker(module: str, folder: Path) -> Iterator[None]:
    """The worker ends when its input closes: on leaving this block, or if this process is killed."""
    command = [sys.executable, "-P", "-m", module, str(folder.resolve())]
    lifeline, held = os.pipe()
    leaving = threading.Event()

    # A copy, since starting a process fails while another thread is setting a variable.
    environment = dict(os.environ)

    def keep_alive() -> None:
        # In a session of its own, which Ctrl+C does not reach even while it is starting.
        run = partial(subprocess.call, command, stdin=lifeline, start_new_session=True, env=environment)
        while run() and not leaving.wait(_RESTART_SECONDS):
            console.print(f"The worker {module} stopped; starting it again.", style="red")

    keeper = threading.Thread(target=keep_alive, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        leaving.set()
        os.close(held)
        keeper.join()
        os.close(lifeline)


def _dashboard(
    folder: Path, host: str, port: int, flags: list[str], *, schedule: bool, edit: bool, open_browser: bool = False
) -> None:
    """With its workers."""
    from pm25core.config.sign_in import EDITING
    from pm25core.store.edits import MOST_UPLOAD_MB

    package = Path(__file__).parents[1]
    packaged = package / "dashboard" / "app.py"
    os.environ["PM25_WORKSPACE"] = str(folder.resolve())
    os.environ["PM25_SCHEDULED"] = "1" * schedule  # so that the dashboard can say when the next run is
    os.environ[EDITING] = "1" * edit
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": not open_browser,
        "server.maxUploadSize": MOST_UPLOAD_MB if edit else 1,
        "server.showEmailPrompt": False,
        # With an address to show, Streamlit does not ask an outside service for this machine's own.
        "browser.serverAddress": _LOCAL if host in ("0.0.0.0", "::") else host,
        "browser.gatherUsageStats": False,
    }
    script = packaged if packaged.is_file() else package.parent / "app.py"
    sys.argv = ["streamlit", "run", str(script), *(f"--{name}={value}" for name, value in options.items()), *flags]
    console.print("Starting the dashboard. Stop it with Ctrl+C.")
    with ExitStack() as workers:
        for module, is_wanted in (("pm25core.scheduler", schedule), ("pm25core.scheduler.editor", edit)):
            if is_wanted:
                workers.enter_context(_worker(module, folder))
        runpy.run_module("streamlit", run_name="__main__")
