"""The maps' held-out estimates, and the sample of them that the published score rests on."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from pm25core.columns import HELD_OUT
from pm25core.fingerprint import digest
from pm25core.slots import Slot
from pm25core.store.database import (
    AMONG_SLOTS,
    Database,
    append,
    delete_meta,
    get_meta,
    registered,
    rows_digest,
    set_meta,
    transaction,
    value,
)

_TABLES = {"distance": "held_out", "site": "held_out_by_site"}
# In `meta`: a digest of the scores as they last stood finished. What is half done calls for no publication.
FINISHED = "finished scores"


class Scored(NamedTuple):
    slot: Slot
    map_fingerprint: str
    trials: set[str]  # the keys of all that it has had
    tunings: set[str]
    withheld: list[str]  # the stations of the new trials


def scored_slots(db: Database) -> dict[Slot, set[str]]:
    """The keys of each one's trials."""
    rows = db.execute("SELECT slot, fingerprint FROM scored_slots").fetchall()
    return {Slot.parse(slot): set(keys.split()) for slot, keys in rows}


def save_rows(db: Database, schemes: list[str], scored: list[Scored], rows: pd.DataFrame) -> None:
    """`rows` replace those of the withheld stations. They have each one's `slot`."""
    slots = [each.slot.key for each in scored]
    replaced = pd.DataFrame({"slot": slots, "station_id": [each.withheld for each in scored]}).explode("station_id")
    records = pd.DataFrame(
        {
            "slot": slots,
            "map_fingerprint": [each.map_fingerprint for each in scored],
            "fingerprint": [" ".join(sorted(each.trials)) for each in scored],
            "tunings": [json.dumps(sorted(each.tunings)) for each in scored],
            "cv": "distance",
        }
    )
    with transaction(db):
        # Version 0.1.0 scored by another scheme.
        by_station = "SELECT slot FROM scored_slots WHERE cv = 'station'"
        db.execute(f"DELETE FROM held_out WHERE {AMONG_SLOTS} AND slot IN ({by_station})", [slots])
        with registered(db, "records", records):
            db.execute("INSERT OR REPLACE INTO scored_slots BY NAME FROM records")
        with registered(db, "replaced", replaced):
            for table in (_TABLES[scheme] for scheme in schemes):
                db.execute(f"DELETE FROM {table} WHERE (slot, station_id) IN (SELECT slot, station_id FROM replaced)")
                append(db, table, rows[[*HELD_OUT.names, "slot"]])


def forget_scores(db: Database, slots: list[Slot]) -> None:
    """Those of the slots whose maps are gone, or are no longer the ones that were scored."""
    query = f"""DELETE FROM scored_slots WHERE {AMONG_SLOTS}
                AND (slot, map_fingerprint) NOT IN (SELECT slot, fingerprint FROM maps) RETURNING slot"""
    if stale := [key for (key,) in db.execute(query, [[slot.key for slot in slots]]).fetchall()]:
        for table in (*_TABLES.values(), "score_sample"):
            db.execute(f"DELETE FROM {table} WHERE {AMONG_SLOTS}", [stale])
        delete_meta(db, FINISHED)


def load_rows(db: Database, scheme: str, slots: list[Slot]) -> pd.DataFrame:
    query = f"FROM {_TABLES[scheme]} WHERE {AMONG_SLOTS} ORDER BY slot, station_id"
    return db.execute(query, [[slot.key for slot in slots]]).df()


def choose_sample(db: Database, recent: list[Slot], samples: Mapping[str, tuple[pd.DataFrame, float]]) -> None:
    """By scheme: the rows that count in the published score, with each one's `fold`, and their share of the trials.

    Earlier slots keep their sample, for the scores by month.
    """
    keys = [slot.key for slot in recent]
    trials = value(db, f"SELECT {rows_digest('slot', 'fingerprint')} FROM scored_slots WHERE {AMONG_SLOTS}", [keys])
    finished = digest([trials, [(len(rows), share) for rows, share in samples.values()]])
    if finished == get_meta(db, FINISHED):
        return
    with transaction(db):
        db.execute(f"UPDATE scored_slots SET recent = NOT recent WHERE recent != ({AMONG_SLOTS})", [keys])
        db.execute(f"DELETE FROM score_sample WHERE {AMONG_SLOTS}", [keys])
        for scheme, (rows, share) in samples.items():
            chosen = rows[["slot", "station_id", "fold"]]
            append(db, "score_sample", chosen.assign(by_site=scheme == "site", share=share))
        set_meta(db, FINISHED, finished)


def sampled_shares(db: Database, scheme: str, slots: list[Slot]) -> dict[Slot, float]:
    """Of those that have been in a finished sample."""
    query = f"SELECT DISTINCT slot, share FROM score_sample WHERE {AMONG_SLOTS} AND by_site = ?"
    rows = db.execute(query, [[slot.key for slot in slots], scheme == "site"]).fetchall()
    return {Slot.parse(slot): share for slot, share in rows}


def load_held_out(db: Database) -> pd.DataFrame:
    """`HELD_OUT` with each row's scheme `cv` and `slot`, and the `method` of its map.

    A row that was in a sample has its `fold` and `share`. It counts in the published score if it is also `recent`.
    """
    return db.execute(
        """SELECT own.* EXCLUDE (by_site), method, fold, share, recent FROM (
               SELECT held_out.*, cv, false AS by_site FROM held_out JOIN scored_slots USING (slot)
               UNION ALL SELECT *, 'site', true FROM held_out_by_site
           ) own JOIN maps USING (slot) JOIN (SELECT slot, recent FROM scored_slots) USING (slot)
           LEFT JOIN score_sample USING (slot, station_id, by_site)
           ORDER BY own.slot, own.station_id, own.cv"""
    ).df()
