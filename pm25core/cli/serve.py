"""Commands that open the dashboard: `serve` and `demo`."""

import os
import re
import runpy
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from pm25core.cli.options import Folder
from pm25core.cli.output import console, print_run
from pm25core.cli.steps import showing_steps
from pm25core.errors import UsageError
from pm25core.store.layout import DEMO_FOLDER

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
) -> None:
    """Start the dashboard and the scheduler. Stop both with Ctrl+C."""
    from pm25core.config import load_settings

    load_settings(folder)
    flags = _name_flags(host, public_name) + (_sign_in_flags(sign_in) if sign_in else [])
    _check_address(host, port)
    with _worker(folder) if schedule else nullcontext():
        _dashboard(folder, host, port, flags, open_browser=False)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to build it.")] = DEMO_FOLDER,
    serve: Annotated[bool, typer.Option(help="Open the dashboard when it is built.")] = True,
    port: Port = 8501,
) -> None:
    """Build a simulated region, send it through the pipeline, and open the dashboard."""
    from pm25core.demo import prepare_demo
    from pm25core.pipeline.run import run

    if serve:
        _check_address(_LOCAL, port)
    with showing_steps() as track:
        simulated = prepare_demo(folder, track=track)
        first = simulated.days[-_DAYS_BEFORE_OPENING] if serve and simulated else None
        summary = run(folder, first, track=track, scoring=not serve)
    print_run(summary, folder)
    if serve:
        console.print("Earlier months and the scores follow while the dashboard is open.")
        with _worker(folder):
            _dashboard(folder, _LOCAL, port, _name_flags(_LOCAL, None), open_browser=sys.stdout.isatty())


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


def _sign_in_flags(path: Path) -> list[str]:
    from pm25core.config.sign_in import SIGN_IN_FILE, load_sign_in

    load_sign_in(path)
    if path.suffix != ".toml":
        raise UsageError(f"Streamlit reads secrets only from a file whose name ends in .toml. Rename {path}.")
    if not find_spec("authlib"):
        raise UsageError("--sign-in needs Authlib: install pm25core[sign-in].")
    os.environ[SIGN_IN_FILE] = str(path.absolute())
    return [f"--secrets.files={path.absolute()}"]


@contextmanager
def _worker(folder: Path) -> Iterator[None]:
    """The worker ends when its input closes: on leaving this block, or if this process is killed."""
    os.environ["PM25_SCHEDULED"] = "1"  # so that the dashboard can say when the next run is
    command = [sys.executable, "-P", "-m", "pm25core.scheduler", str(folder.resolve())]
    lifeline, held = os.pipe()
    leaving = threading.Event()

    # A copy, since starting a process fails while another thread is setting a variable.
    environment = dict(os.environ)

    def keep_alive() -> None:
        # In a session of its own, which Ctrl+C does not reach even while it is starting.
        run = partial(subprocess.call, command, stdin=lifeline, start_new_session=True, env=environment)
        while run() and not leaving.wait(_RESTART_SECONDS):
            console.print("The scheduler stopped; starting it again.", style="red")

    keeper = threading.Thread(target=keep_alive, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        leaving.set()
        os.close(held)
        keeper.join()
        os.close(lifeline)


def _dashboard(folder: Path, host: str, port: int, flags: list[str], open_browser: bool) -> None:
    package = Path(__file__).parents[1]
    packaged = package / "dashboard" / "app.py"
    os.environ["PM25_WORKSPACE"] = str(folder.resolve())
    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": not open_browser,
        "server.showEmailPrompt": False,
        # With an address to show, Streamlit does not ask an outside service for this machine's own.
        "browser.serverAddress": _LOCAL if host in ("0.0.0.0", "::") else host,
        "browser.gatherUsageStats": False,
    }
    script = packaged if packaged.is_file() else package.parent / "app.py"
    sys.argv = ["streamlit", "run", str(script), *(f"--{name}={value}" for name, value in options.items()), *flags]
    console.print("Starting the dashboard. Stop it with Ctrl+C.")
    runpy.run_module("streamlit", run_name="__main__")
