"""Gridded inputs: one layer a variable and time, with a row for each cell that has a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from pm25core.fingerprint import digest_bytes
from pm25core.grid import Grid
from pm25core.store.database import Database, among, append, value
from pm25core.store.records import GridCounts
from pm25core.store.region import lattice_id_of
from pm25core.variables import FINAL, QUALITY, VARIABLES

CellValues = tuple[np.ndarray, np.ndarray]  # cells, and their values
_BEST = QUALITY["best"]

# The record weighs layers whole, by a rule of their own. In `unsettled_days`, a static one has this day.
LAYERS = "stored_layers"
LAYER_DAY = "coalesce(day, DATE '9999-12-31')"


@dataclass(frozen=True)
class NewLayer:
    variable: str
    day: date | None
    time: datetime | None
    lattice: Grid
    cells: np.ndarray
    values: np.ndarray
    source: str = ""
    product: str = ""
    algorithm: str = ""
    quality: int = _BEST
    priority: int = FINAL
    since: datetime | None = None
    footprint: str = ""

    @classmethod
    def of(
        cls, variable: str, day: date | None, time: datetime | None, lattice: Grid, field: np.ndarray, **about: Any
    ) -> Self:
        """From values over the whole lattice, with NaN where there is none."""
        cells = np.flatnonzero(np.isfinite(field))
        return cls(variable, day, time, lattice, cells, field.ravel()[cells], **about)


class Layer(NamedTuple):
    layer_id: int
    variable: str
    day: date | None
    time: datetime | None
    source: str
    lattice_id: int
    valid_cells: int
    digest: str
    product: str = ""
    quality: int = _BEST
    priority: int = FINAL
    since: datetime | None = None
    recipe: str | None = None


# A run lists the whole archive's layers several times. A stored layer never changes, nor is its id used again.
_LOADED: WeakKeyDictionary[Database, dict[int, Layer]] = WeakKeyDictionary()


def save_layers(db: Database, layers: Sequence[NewLayer], file_id: int) -> None:
    """They wait for `record.settle`, which weighs them against those of the same time."""
    _append(db, _rows(db, layers).assign(file_id=file_id, held_out="waiting"), layers)
    db.execute(
        f"INSERT INTO unsettled_days SELECT DISTINCT ?, {LAYER_DAY}, true FROM (SELECT unnest(?::DATE[]) AS day)",
        [LAYERS, [layer.day for layer in layers]],
    )


def save_derived_layers(db: Database, by_recipe: dict[str, list[NewLayer]]) -> None:
    if layers := [layer for own in by_recipe.values() for layer in own]:
        recipes = [recipe for recipe, own in by_recipe.items() for _ in own]
        _append(db, _rows(db, layers).assign(recipe=recipes), layers)


def delete_layers(db: Database, layer_ids: Sequence[int]) -> None:
    if not layer_ids:
        return
    for table in (LAYERS, "layer_values"):
        db.execute(f"DELETE FROM {table} WHERE {among('layer_id', layer_ids)}")


def choose_layers(db: Database, quality: int, algorithm: str, left_out: list[str]) -> None:
    """Every quality and algorithm is stored, so a change of settings needs no file to be read again."""
    db.execute("UPDATE layer_choice SET quality = ?, algorithm = ?, left_out = ?", [quality, algorithm, left_out])


def load_layers(db: Database, *, unused_too: bool = False, variable: str | None = None) -> list[Layer]:
    """In an order that does not depend on the order of ingest, so that sums over layers do not either."""
    table = "layers" if unused_too else "used_layers"
    known = _LOADED.setdefault(db, {})
    ids = db.execute(
        f"SELECT layer_id FROM {table} WHERE variable = coalesce(?, variable) ORDER BY day, variable, time, digest",
        [variable],
    ).fetchnumpy()["layer_id"]
    if new := set(ids.tolist()) - known.keys():
        columns = ", ".join(Layer._fields)
        rows = db.execute(
            f"SELECT {columns} FROM (SELECT *, standing AS priority FROM layers) WHERE layer_id >= ?", [min(new)]
        ).fetchall()
        known |= {row[0]: Layer._make(row) for row in rows}
    return [known[layer_id] for layer_id in ids.tolist()]


def load_fields(db: Database, layers: Sequence[Layer], size: int) -> Iterator[np.ndarray]:
    """Each layer over the whole of a lattice of this size, with NaN where it has no value."""
    stored = load_values(db, sorted({layer.layer_id for layer in layers}))
    for layer in layers:
        field = np.full(size, np.nan, np.float32)
        cells, values = stored[layer.layer_id]
        field[cells] = values
        yield field


def load_values(db: Database, layer_ids: Sequence[int], cells: np.ndarray | None = None) -> dict[int, CellValues]:
    """Each layer's values, at all its cells or only at those given."""
    if not layer_ids:
        return {}
    wanted = "true" if cells is None else among("cell", cells.tolist())
    rows = db.execute(
        f"SELECT layer_id, cell, value FROM layer_values WHERE {among('layer_id', layer_ids)} AND {wanted}"
    ).fetchnumpy()
    owners, found, values = (np.asarray(rows[name]) for name in ("layer_id", "cell", "value"))
    if (owners[1:] < owners[:-1]).any():  # they come as they were stored, which is nearly always in order
        order = np.argsort(owners, kind="stable")
        owners, found, values = owners[order], found[order], values[order]
    wanted_ids = np.array(layer_ids, owners.dtype)
    starts, ends = (np.searchsorted(owners, wanted_ids, side=side) for side in ("left", "right"))
    return {
        layer_id: (found[start:end], values[start:end])
        for layer_id, start, end in zip(layer_ids, starts, ends, strict=True)
    }


def layer_summary(db: Database) -> dict[str, GridCounts]:
    rows = db.execute(
        "SELECT variable, count(DISTINCT day), min(day)::VARCHAR, max(day)::VARCHAR FROM used_layers "
        "GROUP BY 1 ORDER BY 1"
    ).fetchall()
    return {name: {"days": days, "first_day": first, "last_day": last} for name, days, first, last in rows}


def _rows(db: Database, layers: Sequence[NewLayer]) -> pd.DataFrame:
    ids = db.execute("SELECT nextval('layer_ids') AS id FROM range(?)", [len(layers)]).fetchnumpy()["id"]
    lattices = {grid: lattice_id_of(db, grid) for grid in dict.fromkeys(layer.lattice for layer in layers)}
    plain = ("variable", "source", "product", "algorithm", "quality", "footprint")
    moments = ("day", "time", "since")
    return pd.DataFrame(
        {name: [getattr(layer, name) for layer in layers] for name in plain}
        | {name: np.array([getattr(layer, name) for layer in layers], "datetime64[us]") for name in moments}
    ).assign(
        layer_id=ids,
        standing=[layer.priority for layer in layers],
        ingredient=lambda rows: rows["variable"].isin([v.name for v in VARIABLES.values() if v.kind == "ingredient"]),
        lattice_id=[lattices[layer.lattice] for layer in layers],
        valid_cells=[len(layer.cells) for layer in layers],
        digest=[_digest(layer) for layer in layers],
    )


def _append(db: Database, rows: pd.DataFrame, layers: Sequence[NewLayer]) -> None:
    append(db, LAYERS, rows)
    values = {
        "layer_id": np.repeat(rows["layer_id"].to_numpy(np.int32), rows["valid_cells"]),
        "cell": np.concatenate([layer.cells for layer in layers], dtype=np.int32),
        "value": np.concatenate([layer.values for layer in layers], dtype=np.float32),
    }
    append(db, "layer_values", pd.DataFrame(values, copy=False))


def _digest(layer: NewLayer) -> str:
    """Of a layer's contents. These bytes must never change, or a file read again would make its maps seem stale."""
    about = (layer.variable, layer.day, layer.time, layer.since, layer.source, layer.product, layer.quality)
    description = f"{' '.join(map(str, about))} {layer.priority} {layer.lattice}"
    arrays = (layer.cells.astype(np.int32), layer.values.astype(np.float32))
    return digest_bytes(description.encode(), *(array.tobytes() for array in arrays))[:16]


def doubled_aod_days(db: Database, file_ids: Sequence[int]) -> int:
    """The days on which these deliveries' AOD has no time, and shares its sensor and tile with another file's."""
    query = """SELECT count(DISTINCT day) FROM (
                   SELECT day FROM layers WHERE variable = 'aod' AND time IS NULL AND file_id IS NOT NULL
                   GROUP BY day, source, product, footprint
                   HAVING count(DISTINCT file_id) > 1 AND list_has_any(list(file_id), ?::INTEGER[]))"""
    return int(value(db, query, [list(file_ids)]))
