"""The one way to name what a result was made from. `pipeline.driver` finds those that are stale.

Every digest is SHA-256. `store.database` applies the same hash to the rows of a table.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Fingerprint:
    """A step, the version of its method, and a digest of each named input.

    Raise a step's method version whenever the same inputs would give another result. The package's version is never
    a part, nor is a setting that the step does not use.
    """

    step: str
    method: int
    parts: Mapping[str, str]

    @classmethod
    def of(cls, step: str, method: int, /, **parts: object) -> Self:
        return cls(step, method, {name: digest(part) for name, part in parts.items()})

    @property
    def inputs(self) -> str:
        """Equal for equal inputs, whatever the method."""
        return digest([self.step, self.parts])

    @property
    def key(self) -> str:
        """Equal for equal inputs and method, and so for equal results."""
        return digest([self.inputs, self.method])

    def differences(self, earlier: "Fingerprint") -> set[str]:
        """The names of the parts that differ, and "method" if that does."""
        names = self.parts.keys() | earlier.parts.keys()
        changed = {name for name in names if self.parts.get(name) != earlier.parts.get(name)}
        return changed if self.method == earlier.method else changed | {"method"}

    def __hash__(self) -> int:
        return hash((self.step, self.method, frozenset(self.parts.items())))


def digest(value: object) -> str:
    """Of a value's canonical JSON: keys in order, and dates in ISO form."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), default=_as_json)
    return digest_bytes(text.encode())[:24]


def digest_bytes(*chunks: bytes) -> str:
    hashed = hashlib.sha256()
    for chunk in chunks:
        hashed.update(chunk)
    return hashed.hexdigest()


def digest_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _as_json(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"A {type(value).__name__} has no canonical form. Give its plain values.")
