"""The changes that a person can ask for, the queue in which they wait for the writer, and the journal of those made.

Pages never write to the record. They leave a request as a file, and the worker of `pm25 serve --edit` answers it.
"""

import getpass
import re
import secrets
import shutil
import time
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from pm25core.clock import utc_now
from pm25core.config.files import ReadOptions
from pm25core.errors import UsageError
from pm25core.fingerprint import digest
from pm25core.reasons import Reason
from pm25core.store.layout import JOURNAL, QUEUE, write_bytes

MOST_UPLOAD_MB = 200  # for all the files of one upload
MOST_UPLOAD_FILES = 400
LONGEST_REASON = 1000
_LONGEST_NAME_BYTES = 200
_KEPT_SECONDS = 86_400  # of answers, and of uploads that were never stored

Role = Literal["official", "background", "sensor"]
Upload = Annotated[str, Field(pattern=r"^[0-9a-f]+$")]


class TakeIn(BaseModel):
    """Files of an `upload`; without one, files that a run or a command has refused, by their paths in the ledger."""

    kind: Literal["take_in"] = "take_in"
    upload: Upload | None
    names: list[str]
    fixes: dict[str, ReadOptions] = {}  # by name
    remember: bool = True


class WithdrawFile(BaseModel):
    kind: Literal["withdraw_file"] = "withdraw_file"
    file: str  # as `pm25 withdraw --file` takes it


class WithdrawStation(BaseModel):
    kind: Literal["withdraw_station"] = "withdraw_station"
    station: str
    first: date | None
    last: date | None
    pollutant: str | None = None


class Restore(BaseModel):
    kind: Literal["restore"] = "restore"
    number: int  # of a withdrawal


class Exclude(BaseModel):
    kind: Literal["exclude"] = "exclude"
    first: date
    last: date
    cities: list[str]
    stations: list[str]


class EndExclusion(BaseModel):
    kind: Literal["end_exclusion"] = "end_exclusion"
    number: int


class Close(BaseModel):
    kind: Literal["close"] = "close"
    last: date


class Reopen(BaseModel):
    kind: Literal["reopen"] = "reopen"
    first: date


class Rename(BaseModel):
    kind: Literal["rename"] = "rename"
    name: str


class SetTargets(BaseModel):
    kind: Literal["set_targets"] = "set_targets"
    year: int
    targets: dict[str, float | None]  # by a city's label; None gives it the standard's limit again


class SetRole(BaseModel):
    kind: Literal["set_role"] = "set_role"
    stations: list[str]
    role: Role


class AddZones(BaseModel):
    kind: Literal["add_zones"] = "add_zones"
    name: str
    upload: Upload | None = None  # without one, it records a command
    file: str
    name_field: str
    population_field: str | None = None


class RemoveZones(BaseModel):
    kind: Literal["remove_zones"] = "remove_zones"
    name: str


class SetCandidates(BaseModel):
    """The places where a monitor could go. Without a file, any place could."""

    kind: Literal["set_candidates"] = "set_candidates"
    upload: Upload | None = None
    file: str = ""


class Run(BaseModel):
    kind: Literal["run"] = "run"


Amendment = WithdrawFile | WithdrawStation | Restore | Exclude | EndExclusion | Close | Reopen
Edit = TakeIn | Amendment | Rename | SetTargets | SetRole | AddZones | RemoveZones | SetCandidates | Run


class Request(BaseModel):
    """A line of the journal is one too, with any `error`."""

    edit: Edit = Field(discriminator="kind")
    who: str
    reason: str = ""
    is_preview: bool = False
    seen: str | None = None  # the `Answer.moved_digest` of its preview, which must still hold
    at: datetime = Field(default_factory=utc_now)
    error: str | None = None  # a stored reason


class Understood(BaseModel):
    """What the readers made of one file. Reasons are in their stored form."""

    name: str
    refusal: str | None = None
    lacking: list[str] = []  # the roles for which it was refused
    options: ReadOptions = ReadOptions()  # those that it was read with; if it was refused, those to try
    is_remembered: bool = False  # by choices for an earlier table
    headings: list[str] = []  # of a table, as `--column` takes them
    first_rows: list[list[str]] = []
    summary: dict[str, Any] = {}  # as `pm25 inspect --json` prints it
    stations: list[dict[str, Any]] = []  # `station_id`, `lon`, `lat` and their mean `value`
    series: list[dict[str, Any]] = []  # local `time`, and the `mean`, `low` and `high` of the stations' PM2.5


class Answer(BaseModel):
    error: str | None = None
    changes: dict[str, int] = {}  # readings `added`, `replaced` and `taken_out`
    cautions: list[str] = []
    files: list[Understood] = []
    moved: list[dict[str, Any]] = []  # the rows of `Preview.moved`
    remade: list[date] = []

    @property
    def moved_digest(self) -> str:
        return digest(self.model_dump_json(include={"moved"}))


def checked_reason(reason: str | None, example: str) -> str:
    why = (reason or "").strip()
    if not 0 < len(why) <= LONGEST_REASON:
        raise UsageError(f'Say why, in up to {LONGEST_REASON:,} characters, like --reason "{example}".')
    return why


def submit(folder: Path, request: Request) -> str:
    """Returns its ticket. Tickets sort in the order in which they were given."""
    ticket = f"{time.time_ns():020}-{secrets.token_hex(4)}"
    write_bytes(folder / QUEUE / f"{ticket}.waiting", request.model_dump_json().encode())
    return ticket


def requests_in(folder: Path, state: Literal["waiting", "begun"]) -> Iterator[tuple[str, Request]]:
    """With their tickets, in order."""
    for path in sorted((folder / QUEUE).glob(f"[0-9]*.{state}")):
        with suppress(FileNotFoundError, ValidationError):  # it has moved on
            yield path.stem, Request.model_validate_json(path.read_bytes())


def has_waiting(folder: Path) -> bool:
    return any(requests_in(folder, "waiting"))


def begin(folder: Path, ticket: str) -> None:
    """So that a request that kills the worker is not tried for ever."""
    path = folder / QUEUE / f"{ticket}.waiting"
    path.rename(path.with_suffix(".begun"))


def give_answer(folder: Path, ticket: str, answer: Answer) -> None:
    path = folder / QUEUE / f"{ticket}.answer"
    write_bytes(path, answer.model_dump_json().encode())
    for state in (".waiting", ".begun"):
        path.with_suffix(state).unlink(missing_ok=True)


def answer_to(folder: Path, ticket: str) -> Answer | None:
    try:
        return Answer.model_validate_json((folder / QUEUE / f"{ticket}.answer").read_bytes())
    except FileNotFoundError:
        return None


def clear_old(folder: Path) -> None:
    """Only while nothing waits, since that may need its upload."""
    for path in (folder / QUEUE).glob("*"):
        if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def hold_upload(folder: Path, files: list[tuple[str, bytes]]) -> TakeIn:
    """Keep files, given as names and contents, until they are stored or forgotten."""
    if len(files) > MOST_UPLOAD_FILES or sum(len(content) for _, content in files) > MOST_UPLOAD_MB * 2**20:
        raise UsageError(Reason("upload_too_large", files=MOST_UPLOAD_FILES, megabytes=MOST_UPLOAD_MB))
    named: Mapping[str, bytes] = {plain_file_name(name): content for name, content in files}
    if len(set(map(str.casefold, named))) < len(files):
        raise UsageError(Reason("upload_names_repeat"))
    upload = secrets.token_hex(16)
    (folder / QUEUE / upload).mkdir(parents=True)
    for name, content in named.items():
        held_path(folder, upload, name).write_bytes(content)
    return TakeIn(upload=upload, names=list(named))


def held_path(folder: Path, upload: str, name: str) -> Path:
    return folder / QUEUE / upload / plain_file_name(name)


def plain_file_name(name: str) -> str:
    """Readers take dates and variables from a name, so it is kept; but not any folder, nor what a system may refuse."""
    last = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).name
    printable = "".join(each if each.isprintable() else "_" for each in last)
    plain = re.sub(r'[<>:"|?*]', "_", printable).encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
    return plain.strip(". ") or "upload"


def note(folder: Path, request: Request) -> None:
    """Add a change to the journal. Each line starts afresh, so that one that a crash cut short spoils no other."""
    (folder / JOURNAL).parent.mkdir(exist_ok=True)
    with (folder / JOURNAL).open("a", encoding="utf-8") as journal:
        journal.write("\n" + request.model_dump_json(exclude={"is_preview", "seen"}))


def note_command(folder: Path, edit: Edit, reason: str = "") -> None:
    note(folder, Request(edit=edit, who=local_user(), reason=reason))


def read_journal(folder: Path) -> list[Request]:
    return [entry for line in _journal_lines(folder) if (entry := _entry(line))]


def latest_in_journal(folder: Path) -> Request | None:
    return next(filter(None, map(_entry, reversed(_journal_lines(folder)))), None)


def _journal_lines(folder: Path) -> list[bytes]:
    return (folder / JOURNAL).read_bytes().splitlines() if (folder / JOURNAL).is_file() else []


def _entry(line: bytes) -> Request | None:
    try:
        return Request.model_validate_json(line)
    except ValidationError:
        return None


def local_user() -> str:
    """The account that this program runs under. A container's may have no name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "local"
