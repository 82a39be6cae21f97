"""Tables as files that open properly in a spreadsheet, where users' text stays text."""

import codecs
import io
import os
import zipfile
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from rich.cells import cell_len

from pm25core.errors import UsageError

_FORMULA_START = r"^([=+\-@\t\r])"
_NEEDS_QUOTES = r'[",\r\n]'
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_MOST_ROWS = 1_048_575  # of a sheet, below its headings
_ROWS_A_BATCH = 10_000
_WIDEST = 100  # letters
_LINE_POINTS, _TALLEST_POINTS = 15, 409
_DAY_ZERO = pd.Timestamp("1899-12-30")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """With a byte-order mark, without which Excel garbles Chinese."""
    stream = io.BytesIO()
    stream.write(codecs.BOM_UTF8)
    stream.write(_lines([_fields(pd.Series([str(name)])) for name in table.columns]))
    columns = [_fields(column) for _, column in table.items()]
    for start in range(0, len(table), _ROWS_A_BATCH):
        stream.write(_lines([each.slice(start, _ROWS_A_BATCH) for each in columns]))
    return stream.getvalue()


def xlsx_bytes(table: pd.DataFrame) -> bytes:
    return workbook_bytes({"Sheet1": table})


def workbook_bytes(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """openpyxl makes the workbook and its styles. It takes 20 µs a cell, so the rows are written a column at a time."""
    if (rows := max(map(len, tables.values()))) > _MOST_ROWS:
        raise UsageError(f"A sheet holds {_MOST_ROWS:,} rows, and this table has {rows:,}. Write it as .csv.")
    empty, styles = _empty_workbook(tables)
    sheets = {f"xl/worksheets/sheet{number}.xml": table for number, table in enumerate(tables.values(), start=1)}
    stream = io.BytesIO()
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as book:
        for name in parts.namelist():
            with book.open(name, "w") as part:
                part.writelines(
                    _filled(parts.read(name), sheets[name], styles) if name in sheets else [parts.read(name)]
                )
    return stream.getvalue()


def _filled(empty_sheet: bytes, table: pd.DataFrame, styles: dict[str, int]) -> Iterator[bytes]:
    before, _, rest = empty_sheet.partition(b"<sheetData>")
    yield before + b"<sheetData>"
    looks = [
        (str(name), "heading" if kind.kind == "O" else "heading_of_numbers") for name, kind in table.dtypes.items()
    ]
    yield _rows([_text_cells(pd.Series([name]), styles[look]) for name, look in looks], 1)
    for start in range(0, len(table), _ROWS_A_BATCH):
        batch = table.iloc[start : start + _ROWS_A_BATCH]
        yield _rows([_cells(column, styles) for _, column in batch.items()], start + 2, _heights(batch))
    yield rest[rest.index(b"</sheetData>") :]


def _fields(column: pd.Series) -> pa.Array:
    """As pandas writes them. It words every cell, whereas few values differ: here each is worded once."""
    is_text = column.dtype in ("str", "object", "category")
    codes, values = (column.astype("str") if is_text else column).factorize()
    if values.dtype.kind == "f":
        values = values + 0  # so that no zero has a sign
    words = _texts(values.to_series().astype("str"))
    if is_text:
        words = pc.replace_substring_regex(words, _FORMULA_START, r"'\1")
    quoted = _joined('"', pc.replace_substring(words, '"', '""'), '"')
    words = pc.if_else(pc.match_substring_regex(words, _NEEDS_QUOTES), quoted, words)
    return words.take(pa.array(codes, mask=codes < 0)).fill_null("")


def _lines(fields: list[pa.Array]) -> bytes:
    return "".join(_joined(pc.binary_join_element_wise(*fields, ","), os.linesep).to_pylist()).encode()


def _empty_workbook(tables: Mapping[str, pd.DataFrame]) -> tuple[io.BytesIO, dict[str, int]]:
    """With each table's extent and widths; and the numbers of its styles, by what they are for."""
    from openpyxl import Workbook  # slow to import
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    book.remove(book.active)
    for title, table in tables.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        sheet.page_setup.orientation = "landscape"
        sheet.page_setup.fitToHeight = 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        for number, (name, column) in enumerate(table.head(200).items(), start=1):
            width = 4 + max(map(cell_len, [*str(name).split("\n"), *column.dropna().astype("str")]))
            sheet.column_dimensions[sheet.cell(1, number, "").column_letter].width = min(width, _WIDEST)
        corner = sheet.cell(len(table) + 1, max(len(table.columns), 1), "")
    bold = Font(name="Calibri", size=11, bold=True)
    looks: dict[str, dict[str, object]] = {
        "day": {"number_format": "yyyy-mm-dd"},
        "instant": {"number_format": "yyyy-mm-dd hh:mm"},
        "text": {"alignment": Alignment("left", indent=1)},
        "long_text": {"alignment": Alignment("left", indent=1, wrap_text=True)},
        "heading": {"alignment": Alignment("left", indent=1, wrap_text=True), "font": bold},
        "heading_of_numbers": {"alignment": Alignment("right", wrap_text=True), "font": bold},
    }
    styles = {}
    for name, look in looks.items():
        corner.style = "Normal"
        for attribute, value in look.items():
            setattr(corner, attribute, value)
        styles[name] = corner.style_id
    stream = io.BytesIO()
    book.save(stream)
    return stream, styles


def _cells(column: pd.Series, styles: dict[str, int]) -> pa.Array:
    """Each value's element from after its address on; null for a missing one. No cell is ever a formula."""
    column = column.infer_objects()
    if pd.api.types.infer_dtype(column) == "date":
        column = pd.to_datetime(column)
    if pd.api.types.is_datetime64_any_dtype(column):
        days = (column.dt.tz_localize(None) - _DAY_ZERO) / pd.Timedelta(days=1)
        style = styles["instant" if (days % 1).any() else "day"]
        return _joined(f'" s="{style}"><v>', _texts(days), "</v></c>")
    if pd.api.types.infer_dtype(column) == "boolean":
        return _joined('" t="b"><v>', _texts(column.astype("Int8")), "</v></c>")
    if pd.api.types.is_numeric_dtype(column):
        return _joined('"><v>', _texts(column.replace([np.inf, -np.inf], np.nan)), "</v></c>")
    words = column.astype("str")
    return _text_cells(words, styles["long_text" if words.str.len().max() > _WIDEST / 2 else "text"])


def _text_cells(column: pd.Series, style: int) -> pa.Array:
    words = pc.replace_substring_regex(_texts(column), _NOT_IN_XML, "")
    for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        words = pc.replace_substring(words, sign, entity)
    return _joined(f'" s="{style}" t="inlineStr"><is><t xml:space="preserve">', words, "</t></is></c>")


def _heights(rows: pd.DataFrame) -> pa.Array:
    """The attribute of each row whose text wraps, since LibreOffice would not make room for it."""
    lines = np.ones(len(rows))
    for _, words in rows.items():
        if words.dtype == "str" and words.str.len().max() > _WIDEST / 2:
            lines = np.fmax(lines, np.ceil(words.map(cell_len, na_action="ignore") / (0.85 * _WIDEST)))
    points = pd.Series(np.minimum(_LINE_POINTS * lines, _TALLEST_POINTS)).where(lines > 1)
    return _joined(' customHeight="1" ht="', _texts(points), '"').fill_null("")


def _rows(cells: list[pa.Array], first: int, heights: pa.Array | str = "") -> bytes:
    from openpyxl.utils import get_column_letter

    numbers = _texts(pd.Series(range(first, first + len(cells[0]))))
    placed = [
        _joined(f'<c r="{get_column_letter(position)}', numbers, column).fill_null("")
        for position, column in enumerate(cells, start=1)
    ]
    return "".join(_joined('<row r="', numbers, '"', heights, ">", *placed, "</row>").to_pylist()).encode()


def _texts(column: pd.Series) -> pa.Array:
    return pa.array(column, from_pandas=True).cast(pa.string())


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
