"""Arrays that are slow to work out again. Each names a digest of its inputs, so deleting any of them is safe."""

import io
from pathlib import Path

import numpy as np

from pm25core.store.layout import CACHE, write_bytes


class ArrayCache:
    """One version of each key. Keys sort by age."""

    def __init__(self, workspace_folder: Path, kind: str, most: int | None = None) -> None:
        self._folder, self._most = workspace_folder / CACHE / kind, most
        self._stored = {path.stem.partition("_")[0]: path for path in self._folder.glob("[!.]*.npy")}

    def keys(self) -> list[str]:
        return sorted(self._stored)

    def load(self, key: str, digest: str) -> np.ndarray | None:
        path = self._path(key, digest)
        return np.load(path) if path.is_file() else None

    def save(self, key: str, digest: str, values: np.ndarray) -> None:
        if key in self._stored:
            self._stored.pop(key).unlink(missing_ok=True)
        np.save(content := io.BytesIO(), values)
        write_bytes(path := self._path(key, digest), content.getvalue())
        self._stored[key] = path
        for old in self.keys()[: -self._most] if self._most else ():
            self._stored.pop(old).unlink(missing_ok=True)

    def _path(self, key: str, digest: str) -> Path:
        return self._folder / f"{key}_{digest}.npy"
