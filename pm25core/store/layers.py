"""Gridded inputs: one layer a variable and time, with a row for each cell that has a value."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd

from pm25core.grid import Grid
from pm25core.store.database import Database, append, visible
from pm25core.store.region import lattice_id_of

CellValues = tuple[np.ndarray, np.ndarray]  # cells, and their values


@dataclass(frozen=True)
class NewLayer:
    variable: str
    day: date | None
    time: datetime | None
    source: str
    footprint: str
    lattice: Grid
    cells: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Layer:
    layer_id: int
    variable: str
    day: date | None
    time: datetime | None
    source: str
    lattice_id: int
    valid_cells: int
    digest: str


def save_layers(db: Database, layers: Sequence[NewLayer], file_id: int, path: str) -> None:
    """A layer replaces one of the same variable and time from the same path, or the same sensor and tile."""
    if not layers:
        return
    ids = db.execute("SELECT nextval('layer_ids') AS id FROM range(?)", [len(layers)]).fetchnumpy()["id"]
    lattices = {grid: lattice_id_of(db, grid) for grid in dict.fromkeys(layer.lattice for layer in layers)}
    rows = pd.DataFrame(
        {
            "layer_id": ids,
            "variable": [layer.variable for layer in layers],
            "day": np.array([layer.day for layer in layers], "datetime64[s]"),
            "time": np.array([layer.time for layer in layers], "datetime64[us]"),
            "source": [layer.source for layer in layers],
            "footprint": [layer.footprint for layer in layers],
            "lattice_id": [lattices[layer.lattice] for layer in layers],
            "valid_cells": [len(layer.cells) for layer in layers],
            "digest": [_digest(layer) for layer in layers],
            "file_id": file_id,
        }
    )
    with visible(db, "new", rows):
        outdated = db.execute(
            """SELECT DISTINCT old.layer_id FROM layers old JOIN files USING (file_id) JOIN new
               ON old.variable = new.variable AND old.day IS NOT DISTINCT FROM new.day::DATE
                  AND old.time IS NOT DISTINCT FROM new.time
               WHERE files.path = ? OR (old.source = new.source AND old.footprint = new.footprint)""",
            [path],
        ).fetchall()
    for table in ("layers", "layer_values") if outdated else ():
        db.execute(f"DELETE FROM {table} WHERE {_among([row[0] for row in outdated])}")
    append(db, "layers", rows)
    values = {
        "layer_id": np.repeat(ids.astype(np.int32), rows["valid_cells"]),
        "cell": np.concatenate([layer.cells for layer in layers], dtype=np.int32),
        "value": np.concatenate([layer.values for layer in layers], dtype=np.float32),
    }
    append(db, "layer_values", pd.DataFrame(values, copy=False))


def load_layers(db: Database) -> list[Layer]:
    """In an order that does not depend on the order of ingest, so that sums over layers do not either."""
    rows = db.execute(
        """SELECT layer_id, variable, day, time, source, lattice_id, valid_cells, digest FROM layers
           ORDER BY day, variable, time, digest"""
    ).fetchall()
    return [Layer(*row) for row in rows]


def load_values(db: Database, layer_ids: Sequence[int], cells: np.ndarray | None = None) -> dict[int, CellValues]:
    """Each layer's values, at all its cells or only at those given."""
    if not layer_ids:
        return {}
    wanted = "true" if cells is None else _among(cells.tolist(), "cell")
    rows = db.execute(
        f"SELECT layer_id, cell, value FROM layer_values WHERE {_among(layer_ids)} AND {wanted}"
    ).fetchnumpy()
    owners, found, values = (np.asarray(rows[name]) for name in ("layer_id", "cell", "value"))
    order = np.argsort(owners, kind="stable")
    starts, ends = (np.searchsorted(owners[order], layer_ids, side=side) for side in ("left", "right"))
    return {
        layer_id: (found[order[start:end]], values[order[start:end]])
        for layer_id, start, end in zip(layer_ids, starts, ends, strict=True)
    }


def layer_summary(db: Database) -> dict[str, dict[str, object]]:
    rows = db.execute(
        "SELECT variable, count(DISTINCT day), min(day)::VARCHAR, max(day)::VARCHAR FROM layers GROUP BY 1 ORDER BY 1"
    ).fetchall()
    return {name: {"days": days, "first_day": first, "last_day": last} for name, days, first, last in rows}


def _among(numbers: Sequence[int], column: str = "layer_id") -> str:
    # Written into the query, where DuckDB can use them to skip the row groups of other days.
    return f"{column} IN ({', '.join(str(int(number)) for number in numbers)})" if len(numbers) else "false"


def _digest(layer: NewLayer) -> str:
    digest = hashlib.sha256(f"{layer.variable} {layer.day} {layer.time} {layer.source} {layer.lattice}".encode())
    digest.update(layer.cells.astype(np.int32).tobytes())
    digest.update(layer.values.astype(np.float32).tobytes())
    return digest.hexdigest()[:16]
