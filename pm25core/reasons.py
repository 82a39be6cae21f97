"""Reasons for refusals, screening and fallbacks: stored as codes, and worded in the reader's language."""

import json
import numbers
from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from pm25core.locales import catalogue


@cache
def wordings(language: str) -> dict[str, str]:
    """The template of each code."""
    return {key.removeprefix("reason."): text for key, text in catalogue(language).items() if key.startswith("reason.")}


class Reason(str):
    """A code with its details. As a string it is the English sentence, which commands and `model.fallbacks` show."""

    code: str
    details: dict[str, Any]

    def __new__(cls, code: str, /, **details: object) -> Self:
        plain = {name: _plain(detail) for name, detail in details.items()}
        reason = super().__new__(cls, wordings("en")[code].format(**plain))
        reason.code = code
        reason.details = plain
        return reason

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.details

    @staticmethod
    def of(cause: str | BaseException) -> "Reason":
        """The reason that a text or an exception carries; words that have no code are kept as they are."""
        given = cause.args[0] if isinstance(cause, BaseException) and cause.args else cause
        return given if isinstance(given, Reason) else Reason("other", text=str(cause))

    @staticmethod
    def decode(stored: str) -> "Reason":
        code, _, text = stored.partition(" ")
        details = json.loads(text or "{}")
        inner = {name: Reason.decode(each["reason"]) for name, each in details.items() if isinstance(each, dict)}
        return Reason(code, **details | inner)

    @property
    def stored(self) -> str:
        """The code, then any details as JSON: `missing_value_code {"variable": "pm25"}`."""
        inner = {name: {"reason": each.stored} for name, each in self.details.items() if isinstance(each, Reason)}
        return f"{self.code} {json.dumps(self.details | inner, ensure_ascii=False)}" if self.details else self.code

    def words(self, language: str) -> str:
        inner = {name: each.words(language) for name, each in self.details.items() if isinstance(each, Reason)}
        return wordings(language)[self.code].format(**self.details | inner)


def encode_counts(counts: Mapping[Reason, int]) -> dict[str, int]:
    return {reason.stored: count for reason, count in counts.items()}


def decode_counts(stored: Mapping[str, int]) -> dict[Reason, int]:
    return {Reason.decode(code): count for code, count in stored.items()}


def _plain(detail: object) -> object:
    """A detail as JSON can hold it."""
    if isinstance(detail, BaseException):
        return Reason.of(detail)
    if isinstance(detail, numbers.Integral):
        return int(detail)
    if isinstance(detail, numbers.Real):
        return float(detail)
    return detail if isinstance(detail, str) else str(detail)


KRIGED_ALONE = Reason("covariates_not_borne_out")  # among a map's fallbacks
