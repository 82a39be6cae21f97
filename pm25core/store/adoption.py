"""What an upgrade reads and writes to give earlier results today's fingerprints, without making them again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from pm25core.fingerprint import Fingerprint
from pm25core.slots import Slot
from pm25core.store.database import Database, among, registered

# In `meta`, from a migration until its results are adopted: the standard of the last publication, as JSON.
UNFINISHED_UPGRADE = "upgrade to finish"


@dataclass(frozen=True)
class UncheckedMap:
    slot: Slot
    settings: str  # that it was made under, as JSON
    checked_at: datetime  # when a run last made it, or found it up to date


def unchecked_maps(db: Database) -> list[UncheckedMap]:
    """A run has checked every map if it ended well and counted as many as there then were."""
    rows = db.execute(
        """WITH first_made AS (SELECT min(made_at) AS since FROM revisions SEMI JOIN maps USING (slot) GROUP BY slot),
           last_whole_run AS (
               SELECT max(finished_at) AS finished_at FROM runs WHERE error IS NULL
               AND (summary ->> 'maps_made')::INTEGER + (summary ->> 'maps_unchanged')::INTEGER
                   >= (SELECT count(*) FROM first_made WHERE since <= finished_at)
           )
           SELECT slot, settings, greatest(maps.made_at, finished_at)
           FROM maps JOIN (FROM revisions QUALIFY revision = max(revision) OVER (PARTITION BY slot))
               USING (slot, fingerprint) JOIN past_settings USING (settings_id), last_whole_run
           WHERE maps.inputs IS NULL"""
    ).fetchall()
    return [UncheckedMap(Slot.parse(key), settings, checked_at) for key, settings, checked_at in rows]


def layers_of_files(db: Database, file_ids: list[int]) -> set[int]:
    query = "SELECT layer_id FROM layers WHERE file_id IN (SELECT unnest(?::INTEGER[]))"
    return {layer_id for (layer_id,) in db.execute(query, [file_ids]).fetchall()}


def adopt_maps(db: Database, fingerprints: Mapping[Slot, Fingerprint]) -> None:
    """Record these as the inputs of the maps, and of their latest revisions. The methods stay."""
    if not fingerprints:
        return
    rows = [(slot.key, each.inputs, json.dumps(dict(each.parts))) for slot, each in fingerprints.items()]
    with registered(db, "adopted", pd.DataFrame(rows, columns=["slot", "inputs", "parts"])):
        db.execute("UPDATE maps SET inputs = adopted.inputs FROM adopted WHERE maps.slot = adopted.slot")
        db.execute(
            """UPDATE revisions SET inputs = parts FROM adopted WHERE revisions.slot = adopted.slot
               AND revision = (SELECT max(revision) FROM revisions others WHERE others.slot = adopted.slot)"""
        )


def adopt_made(db: Database, fingerprints: Mapping[Slot, str]) -> None:
    db.execute(
        """UPDATE made SET fingerprint = adopted
            FROM (SELECT unnest(?::VARCHAR[]) AS slot_key, unnest(?::VARCHAR[]) AS adopted)
            WHERE key = slot_key""",
        [[slot.key for slot in fingerprints], list(fingerprints.values())],
    )


def forget_doubtful_spans(db: Database) -> list[tuple[int, str]]:
    """Format 2 let a version replace all between its first and last rows, though it may have said nothing of them.

    Forget the spans that took out a reading which nothing else gives, and mark its day. Returns their versions' ids,
    and paths.
    """
    db.execute(
        """CREATE OR REPLACE TEMP TABLE dropped AS SELECT DISTINCT day, path FROM (
               SELECT day, max(file_id) AS file_id FROM delivered_values
               WHERE day IN (SELECT day FROM delivered_values WHERE held_out = 'replaced')
               GROUP BY station_id, variable, day, time HAVING bool_and(held_out IS NOT DISTINCT FROM 'replaced')
           ) JOIN files USING (file_id)"""
    )
    db.execute("INSERT INTO unsettled_days SELECT DISTINCT 'delivered_values', day, true FROM dropped")
    versions = db.execute(
        """SELECT DISTINCT file_id, path FROM version_spans spans JOIN files USING (file_id) JOIN dropped USING (path)
           WHERE kind = 'delivered_values' AND day BETWEEN spans.first_day AND spans.last_day ORDER BY file_id"""
    ).fetchall()
    of_versions = among("file_id", [file_id for file_id, _ in versions])
    db.execute(f"DELETE FROM version_spans WHERE kind = 'delivered_values' AND {of_versions}; DROP TABLE dropped")
    return versions
