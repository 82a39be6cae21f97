"""Recognise a file's format and read it. A new format is one module and one line in `FORMATS`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from pm25core.errors import Pm25Error, RefusedFile
from pm25core.readers import geotiff, ground, netcdf
from pm25core.readers.shapes import Piece, ReadContext

MAX_FILE_BYTES = 8 * 2**30
_HEAD_BYTES = 8192
_DOCUMENT_SUFFIXES = {".md", ".rst", ".pdf", ".doc", ".docx", ".png", ".jpg", ".jpeg", ".log", ".ini", ".bib"}
_SIDECAR_SUFFIXES = {".xml", ".ovr", ".tfw", ".prj", ".dbf", ".shx", ".cpg", ".idx", ".md5", ".sha256"}
_UNFINISHED_SUFFIXES = {".part", ".partial", ".crdownload", ".tmp"}
_DOCUMENT_NAME = re.compile(r"(read_?me|licen[cs]e|copying|notice|notes?|sources?|citation)([-_].*)?", re.I)


class Format(Protocol):
    NAME: str

    def recognises(self, path: Path, head: bytes) -> bool: ...

    def read(self, path: Path, context: ReadContext) -> Iterator[Piece]: ...


# The first that recognises a file reads it, so particular products go before general containers.
FORMATS: tuple[Format, ...] = (geotiff, netcdf, *ground.FORMATS)


def is_data(path: Path) -> bool:
    """False for what lies beside data in a folder: documents, sidecars, hidden and half-downloaded files."""
    suffix = path.suffix.lower()
    return not (
        path.name.startswith((".", "~$"))
        or path.name.lower() == "thumbs.db"
        or suffix in _DOCUMENT_SUFFIXES | _SIDECAR_SUFFIXES | _UNFINISHED_SUFFIXES
        or (suffix in ("", ".txt", ".html") and _DOCUMENT_NAME.fullmatch(path.stem))
    )


def recognise(path: Path) -> Format:
    """Formats are told by content, since names often lie."""
    size = path.stat().st_size
    if size == 0:
        raise RefusedFile("The file is empty.")
    if size > MAX_FILE_BYTES:
        raise RefusedFile(f"The file is larger than the limit of {MAX_FILE_BYTES >> 30} GB. Split it by time.")
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", head, re.I):
        raise RefusedFile("This is a web page, perhaps a login or error page, not data. Download it again.")
    for candidate in FORMATS:
        if candidate.recognises(path, head):
            return candidate
    raise RefusedFile(f"The format is not one of: {', '.join(known.NAME for known in FORMATS)}.")


def read(form: Format, path: Path, context: ReadContext) -> Iterator[Piece]:
    """A file's pieces. Whatever a library raises on a damaged file becomes a refusal of that file."""
    try:
        yield from form.read(path, context)
    except Pm25Error:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).strip().splitlines() or [type(error).__name__]
        raise RefusedFile(f"It cannot be read as {form.NAME}; it may be cut short or damaged ({cause[0]}).") from error
