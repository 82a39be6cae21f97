"""What has been derived from the inputs, so that it is made again only when they change."""

from collections.abc import Collection

import pandas as pd

from pm25core.store.database import Database, append, insert
from pm25core.store.layers import delete_layers

_DERIVED_TABLES = ("recipes", "sara_scenes", "aod_overlaps", "aod_matches", "aod_coverage")


def made_recipes(db: Database, kind: str) -> set[str]:
    return {row[0] for row in db.execute("SELECT recipe FROM recipes WHERE kind = ?", [kind]).fetchall()}


def record_recipe(db: Database, kind: str, recipe: str, rows: dict[str, pd.DataFrame]) -> None:
    """`rows` are what it adds to each table."""
    insert(db, "recipes", recipe=recipe, kind=kind)
    for table, new in rows.items():
        append(db, table, new.assign(recipe=recipe))


def forget_recipes(db: Database, recipes: Collection[str]) -> None:
    """With all that was made from them."""
    if not recipes:
        return
    among, given = "recipe IN (SELECT unnest(?))", [list(recipes)]
    delete_layers(db, [row[0] for row in db.execute(f"SELECT layer_id FROM layers WHERE {among}", given).fetchall()])
    for table in _DERIVED_TABLES:
        db.execute(f"DELETE FROM {table} WHERE {among}", given)


def recipes_digest(db: Database) -> str:
    return str(db.execute("SELECT count(*), sum(hash(recipe)) FROM recipes").fetchall())
