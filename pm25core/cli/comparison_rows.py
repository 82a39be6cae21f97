"""The table of `pm25 compare`, printed a row at a time."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pm25core.cli.output import console, counted

if TYPE_CHECKING:
    from pm25core.store.records import ComparisonResult
    from pm25core.validation.comparison import Comparison

_BASELINE = "{} (baseline)"
# Each column's two lines of heading, its figure, and that figure's decimals.
_IN_SAMPLE = (("in-sample", "R²", "r2", 3), ("", "RMSE", "rmse", 2), ("", "AICc", "aicc", 0))
_HELD_OUT = (("held out", "R²", "r2", 3), ("", "RMSE", "rmse", 2), ("", "MAD", "mad", 2), ("", "bias", "bias", 2))
_WIDTHS = (9, 6, 7, 8, 6, 6, 6)


class RowPrinter:
    def __init__(self, models: Sequence[str]) -> None:
        from pm25core.models import BASELINE

        self._name_width = max(map(len, [*models, _BASELINE.format(BASELINE)]))
        self._printed: list[ComparisonResult] = []

    def add(self, comparison: "Comparison", scheme: str, model: str) -> None:
        row = comparison.result(scheme, model)
        if not self._printed or self._printed[-1]["cv"] != scheme:
            self._print_headings(scheme, row["n"])
        self._print_row(row)
        self._printed.append(row)

    def finish(self, results: Sequence["ComparisonResult"]) -> None:
        """A scheme is printed again if a later model could not estimate all the rows of an earlier one."""
        counts = {(row["cv"], row["model"]): row["n"] for row in results}
        for scheme in dict.fromkeys(row["cv"] for row in self._printed if row["n"] != counts[row["cv"], row["model"]]):
            own = [row for row in results if row["cv"] == scheme]
            console.print("\nAgain, on only the rows that every model could estimate:", end="")
            self._print_headings(scheme, max(row["n"] for row in own))
            for row in own:
                self._print_row(row)
        notes = [(row, reason, count) for row in results for reason, count in row["fallbacks"].items()]
        if notes:
            console.print()
        for row, reason, count in notes:
            console.print(f"{row['model']}, by {row['cv']}, in {counted(count, 'fold')}: {reason}", style="dim")

    def _print_headings(self, scheme: str, rows: int) -> None:
        from pm25core.models.splitters import SCHEMES

        console.print(f"\nHeld out by {scheme} ({SCHEMES[scheme][1]}), {counted(rows, 'row')}, in µg/m³", style="bold")
        for line, first in enumerate(("", "model")):
            console.print(self._line(first, [column[line] for column in (*_IN_SAMPLE, *_HELD_OUT)]), style="bold")

    def _print_row(self, row: "ComparisonResult") -> None:
        figures = [_shown(row["fit"], *column[2:]) for column in _IN_SAMPLE]
        figures += [_shown(row, *column[2:]) for column in _HELD_OUT]
        console.print(self._line(_BASELINE.format(row["model"]) if row["is_baseline"] else row["model"], figures))
        if row["error"]:
            console.print(f"  {row['model']} could not run. {row['error']}", style="yellow")

    def _line(self, name: str, cells: Sequence[Any]) -> str:
        aligned = (f"{cell:>{width}}" for cell, width in zip(cells, _WIDTHS, strict=True))
        return "  ".join([name.ljust(self._name_width), *aligned]).rstrip()


def _shown(figures: Mapping[str, Any] | None, key: str, digits: int) -> str:
    return "–" if not figures or figures.get(key) is None else f"{figures[key]:.{digits}f}"
