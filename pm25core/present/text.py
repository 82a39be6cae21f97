"""Interface text, from one catalogue a language."""

import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from babel.dates import format_date

_LOCALES = Path(__file__).parent / "locales"
LANGUAGES = sorted(path.stem for path in _LOCALES.glob("*.toml"))


@cache
def catalogue(language: str) -> dict[str, str]:
    sections = tomllib.loads((_LOCALES / f"{language}.toml").read_text(encoding="utf-8"))
    return {f"{section}.{key}": text for section, entries in sections.items() for key, text in entries.items()}


@dataclass(frozen=True)
class Text:
    language: str = "en"

    def __call__(self, key: str, **values: object) -> str:
        return catalogue(self.language)[key].format(**values)

    def day(self, day: date) -> str:
        return str(format_date(day, self("format.day"), locale=self.language))
