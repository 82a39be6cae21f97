"""Reading a database of an earlier format into an empty one of the current format. Only an upgrade knows of those.

The old one is attached as `old`, read-only, and is never changed. Each format's tables are queries of the one before.
They are copied by column name, and a column that is new takes its default.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

import duckdb

from pm25core.config.files import ReadOptions
from pm25core.reasons import Reason, wordings
from pm25core.store.database import Database, transaction, value

_IN_LOCAL_TIME = ("comparison_predictions", "comparison_inputs")  # their `time` is generated
_PLACE_IN_ID = r" \(-?\d+\.\d\d, -?\d+\.\d\d\)$"
# The old names are now views of what is in force.
_RENAMED = {
    "readings": "delivered_readings",
    "reading_covariates": "delivered_covariates",
    "weather_readings": "delivered_weather",
    "photometry": "delivered_photometry",
    "scene_inputs": "delivered_scene_inputs",
    "layers": "stored_layers",
    "station_days": "measured_days",
}
_SUSTAINED = "if(list_unique(max(pm25, 6)) >= 3, max(pm25, 6)[6], NULL)"
_FORMAT_2_FROM_1 = {
    # Without the digests of what each source was asked for, which would reopen all its days.
    "meta": "FROM old.meta WHERE NOT starts_with(key, 'wanted of ')",
    # A copy of a known file has no format. A reading that other options replaced has no rows left.
    "files": """SELECT *, options AS given_options,
                       if(format IS NULL AND refusal IS NULL, min(file_id) FILTER (format IS NOT NULL)
                          OVER (PARTITION BY name, sha256, options), NULL) AS copy_of,
                       format IS NOT NULL AND file_id < coalesce(max(file_id) FILTER (format IS NOT NULL)
                          OVER (PARTITION BY path, sha256, options ->> 'variable'), 0) AS misread
                FROM old.files files ORDER BY file_id""",
    "stations": f"SELECT *, regexp_replace(station_id, '{_PLACE_IN_ID}', '') AS given_id FROM old.stations",
    "delivered_stations": "SELECT station_id, name, city, lon, lat FROM old.stations",
    **{new: f"FROM old.{name}" for name, new in _RENAMED.items()},
    "delivered_readings": "SELECT *, false AS flagged, NULL AS held_out FROM old.readings",
    "delivered_covariates": "SELECT *, false AS flagged, 0 AS feed, NULL AS held_out FROM old.reading_covariates",
    "measured_days": f"""SELECT *, false AS flat FROM old.station_days LEFT JOIN (
                             SELECT station_id, day, {_SUSTAINED} AS sustained FROM old.site_readings
                             GROUP BY ALL HAVING count(time) = count(*)
                         ) USING (station_id, day) ORDER BY day, station_id""",
    "scored_slots": """SELECT *, split_part(fingerprint, ':', 1) AS map_fingerprint, 'station' AS cv
                       FROM old.scored_slots""",
    "rasters": "SELECT *, '' AS fingerprint FROM old.rasters",
    **{name: f"SELECT * RENAME (time AS time_local) FROM old.{name}" for name in _IN_LOCAL_TIME},
}
_KIND = "if(kind IN ('delivered_readings', 'delivered_covariates'), 'delivered_values', kind)"
_RETIRED_VIEWS = ("pm10_days", "station_cities", "full_days")
_SEQUENCES = {"file_ids": "SELECT max(file_id) FROM old.files", "layer_ids": "SELECT max(layer_id) FROM stored_layers"}


def copy_earlier(db: Database, old: Path, old_format: int, hours_per_day: int) -> None:
    """`hours_per_day` is the standard's, which format 1 did not store."""
    db.execute(f"ATTACH {duckdb.ConstantExpression(str(old))} AS old (READ_ONLY)")
    tables = {name: f"FROM old.{_quoted(name)}" for name in _table_names(db, "old")}
    if old_format == 1:
        tables = {name: query for name, query in tables.items() if name not in _RENAMED} | _FORMAT_2_FROM_1
        tables["day_rule"] = f"SELECT {hours_per_day} AS hours_per_day"
    else:
        tables |= {name: f"SELECT * EXCLUDE (time) FROM old.{name}" for name in _IN_LOCAL_TIME}
    known = _table_names(db, value(db, "SELECT current_database()"))
    db.execute("DELETE FROM layer_choice; DELETE FROM day_rule")
    # Not one transaction, so that a large table streams to disk. The new file gets its name only when it is whole.
    for table, query in _as_format_3(tables):
        if table in known:
            db.execute(f"INSERT INTO {table} BY NAME {query}")
        else:  # an analyst's own
            db.execute(f"CREATE TABLE IF NOT EXISTS {_quoted(table)} AS {query}")
    for sequence, query in _SEQUENCES.items():
        db.execute(f"CREATE OR REPLACE SEQUENCE {sequence} START {(value(db, query) or 0) + 1}")
    views = db.execute("SELECT view_name, sql FROM duckdb_views() WHERE database_name = 'old' ORDER BY view_oid")
    own_views = [sql for name, sql in views.fetchall() if name not in _RETIRED_VIEWS]
    db.execute("DETACH old")
    for sql in own_views:
        with suppress(duckdb.CatalogException, duckdb.BinderException):  # the product's own, or of what is gone
            db.execute(sql)
    with transaction(db):
        if old_format == 1:
            _code_reasons(db)
        _keep_wide_tables_readable(db)


def _table_names(db: Database, database: str) -> list[str]:
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = ?"
    return [name for (name,) in db.execute(query, [database]).fetchall()]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _as_format_3(old: dict[str, str]) -> list[tuple[str, str]]:
    """Each table to fill from those of format 2, and its query. The later ones read what the earlier have filled."""
    tables = dict(old)
    readings, covariates, days = map(tables.pop, ("delivered_readings", "delivered_covariates", "measured_days"))
    dropped = "schema_version", "days_in_standard_time", "stations_settled_for"
    tables["meta"] = f"FROM ({old['meta']}) WHERE key NOT IN {dropped}"
    tables["day_rule"] = f"""SELECT hours_per_day, EXISTS (FROM old.meta WHERE key = 'days_in_standard_time')
                             AS standard_time FROM ({old["day_rule"]})"""
    later = [
        ("delivered_values", f"SELECT * RENAME (pm25 AS value), 'pm25' AS variable FROM ({readings})"),
        ("delivered_values", covariates),
        (
            "site_days",
            f"""SELECT * EXCLUDE (hours_per_day, standard_time, peak_rules) RENAME (pm25 AS value), 'pm25' AS variable,
                       coalesce(hours >= hours_per_day, true) AS is_whole FROM ({days}), day_rule""",
        ),
        (
            "site_days",
            """SELECT station_id, variable, day,
                      count(time) < count(*) OR count(value) >= min(hours_per_day) AS is_whole,
                      round(if(count(time) < count(*), favg(value) FILTER (time IS NULL), favg(value)), 8) AS value,
                      if(count(time) < count(*), NULL, count(value)) AS hours
               FROM site_statements, day_rule WHERE variable <> 'pm25' GROUP BY station_id, variable, day
               HAVING count(value) > 0 ORDER BY day""",
        ),
        ("made", "SELECT DISTINCT 'annual exposure' AS step, year AS key, fingerprint FROM annual_exposure"),
        (
            "score_sample",  # every day was scored
            """SELECT slot, station_id, by_site, 0 AS fold, 1 AS share FROM (
                   SELECT *, false AS by_site FROM held_out UNION ALL SELECT *, true FROM held_out_by_site
               )""",
        ),
    ]
    for table, step, key in (("summarised_slots", "exposure", "slot"), ("condition_days", "conditions", "day")):
        if query := tables.pop(table, None):
            later.append(("made", f"SELECT '{step}' AS step, {key} AS key, fingerprint FROM ({query})"))
    if withdrawn := tables.pop("withdrawn_days", None):  # this, and the rest of the record, came with format 2
        series = "if(kind = 'delivered_readings', series || chr(31) || 'pm25', series)"
        tables["version_spans"] = f"SELECT * REPLACE ({_KIND} AS kind, {series} AS series) FROM old.version_spans"
        tables["unsettled_days"] = f"SELECT * REPLACE ({_KIND} AS kind) FROM old.unsettled_days"
        tables["withdrawals"] = """SELECT *, if(kind = 'stuck', 'pm25', NULL) AS variable, if(kind = 'station', (
                                       SELECT coalesce(max(file_id), 0) FROM old.files WHERE taken_at <= made_at
                                   ), NULL) AS last_file_id FROM old.withdrawals"""
        of_kind = f"FROM ({withdrawn}) SEMI JOIN (FROM withdrawals WHERE kind = '{{}}') USING (number)"
        later += [
            ("withdrawn_station_days", of_kind.format("station")),
            (
                "flags",
                f"""SELECT station_id, variable, day, 'faulty' AS flag, 'stuck' AS rule, value FROM site_days
                    SEMI JOIN ({of_kind.format("stuck")}) USING (station_id, day) WHERE variable = 'pm25'""",
            ),
            (
                "closed_monitors",
                """SELECT sites.*, DATE '0001-01-01' AS first_day, last_day
                   FROM sites, (SELECT max(through) AS last_day FROM closings) WHERE last_day IS NOT NULL""",
            ),
        ]
    return [*tables.items(), *later]


def _keep_wide_tables_readable(db: Database) -> None:
    """Format 1 took any wide table for PM2.5. Its path now says so as an option, for the versions to come."""
    rows = db.execute(
        """SELECT file_id, options::VARCHAR, given_options::VARCHAR FROM files
           WHERE (options -> '$.column.pm25') IS NULL AND path IN (
               SELECT path FROM files WHERE coalesce(copy_of, file_id) IN (
                   SELECT file_id FROM files WHERE list_contains(json_keys(screened), 'wide_table_as_pm25')))"""
    )
    every_column = ReadOptions(column={"pm25": "*"})
    for file_id, *stored in rows.fetchall():
        options = [ReadOptions.model_validate_json(each).over(every_column).stored for each in stored]
        db.execute("UPDATE files SET options = ?, given_options = ? WHERE file_id = ?", [*options, file_id])


def drop_days_to_come(db: Database, today: date) -> int:
    """Format 1 stored readings with a mistyped year, which are now left out. Returns how many there were."""
    db.execute("DELETE FROM site_days WHERE day > ?", [today])
    return int(value(db, "DELETE FROM delivered_values WHERE day > ?", [today]))


def _code_reasons(db: Database) -> None:
    """Format 1 stored its reasons as English sentences."""
    for (words,) in db.execute("SELECT DISTINCT refusal FROM files WHERE refusal IS NOT NULL").fetchall():
        db.execute("UPDATE files SET refusal_code = ? WHERE refusal = ?", [_reason(words).stored, words])
    _rewrite(db, "files", "screened", _coded_counts)
    _rewrite(db, "maps", "fallbacks", _coded_counts)
    _rewrite(db, "tunings", "fallbacks", _coded_counts)
    _rewrite(db, "comparison", "left_out", lambda old: {name: _reason(why).stored for name, why in old.items()})
    _rewrite(db, "comparison", "results", lambda old: [_with_method_and_code(result) for result in old])


def _rewrite(db: Database, table: str, column: str, change: Callable[[Any], object]) -> None:
    """Change each distinct value of a JSON column."""
    before = [text for (text,) in db.execute(f"SELECT DISTINCT {column} FROM {table}").fetchall()]
    after = [json.dumps(change(json.loads(text)), ensure_ascii=False) for text in before]
    db.execute(
        f"""UPDATE {table} SET {column} = after
            FROM (SELECT unnest(?::VARCHAR[]) AS before, unnest(?::VARCHAR[]) AS after)
            WHERE {column}::VARCHAR = before""",
        [before, after],
    )


def _coded_counts(counts: dict[str, int]) -> dict[str, int]:
    return {_reason(words).stored: count for words, count in counts.items()}


def _with_method_and_code(result: dict[str, Any]) -> dict[str, Any]:
    return result | {"method": 1, "error_code": result["error"] and _reason(result["error"]).stored}


@cache
def _reason(words: str) -> Reason:
    """The code that gives exactly these words. A sentence with formatted numbers in it stays as it is."""
    for code, pattern in _patterns():
        if found := pattern.fullmatch(words):
            details: dict[str, str] = found.groupdict()
            if "reason" in details:
                details["reason"] = _reason(details["reason"])
            return Reason(code, **details)
    return Reason.of(words)


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """Those with a reason inside them first, since another could match them whole."""
    patterns = []
    for code, template in sorted(wordings("en").items(), key=lambda item: "{reason}" not in item[1]):
        parts = list(Formatter().parse(template))
        names = [name for _, name, _, _ in parts if name]
        is_plain = not any(form or conversion for _, _, form, conversion in parts) and len(set(names)) == len(names)
        has_words = any(letter.isalpha() for text, *_ in parts for letter in text)  # else it would match anything
        if is_plain and has_words:
            pattern = "".join(re.escape(text) + (f"(?P<{name}>.*?)" if name else "") for text, name, _, _ in parts)
            patterns.append((code, re.compile(pattern, re.S)))
    return patterns
