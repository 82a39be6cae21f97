"""A file on a server, which a library can read in parts."""

import io
from typing import Any

from pm25core.errors import SourceFailed
from pm25core.sources.web import Web

_BLOCK_BYTES = 2**15


class RemoteFile(io.RawIOBase):
    """Fetches only the blocks that are read.

    A C library would swallow a failure, so the file then seems to end, and `raise_any_failure` tells why.
    """

    def __init__(self, web: Web, url: str) -> None:
        self._web = web
        self._url = url
        self._position = 0
        self._failure: SourceFailed | None = None
        head, self._size = web.get_head(url, _BLOCK_BYTES)
        self._blocks = {0: head}

    def raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        first, skipped = divmod(self._position, _BLOCK_BYTES)
        numbers = range(first, (end - 1) // _BLOCK_BYTES + 1)
        if (missing := [number for number in numbers if number not in self._blocks]) and not self._failure:
            self._fetch(missing[0], missing[-1])
        found = b"" if self._failure else b"".join(map(self._blocks.__getitem__, numbers))
        found = found[skipped : skipped + len(buffer)]
        memoryview(buffer)[: len(found)] = found
        self._position += len(found)
        return len(found)

    def _fetch(self, first: int, last: int) -> None:
        try:
            content = self._web.get_range(self._url, first * _BLOCK_BYTES, (last + 1) * _BLOCK_BYTES - 1)
        except SourceFailed as failure:
            self._failure = failure
            return
        for count in range(last - first + 1):
            self._blocks[first + count] = content[count * _BLOCK_BYTES : (count + 1) * _BLOCK_BYTES]
