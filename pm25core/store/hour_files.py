"""The monitors' hours as they are published: a Parquet file for each month, so that a new day rewrites only its own."""

from datetime import date
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet

from pm25core.companions import POLLUTANTS
from pm25core.dates import month_end
from pm25core.store.layout import HOURS, replacing


def hour_file(month: date, fingerprint: str) -> str:
    return f"{HOURS}/hours_{month:%Y-%m}_{fingerprint[:12]}.parquet"


def is_whole(path: Path) -> bool:
    try:
        pyarrow.parquet.read_metadata(path)
    except (FileNotFoundError, pyarrow.ArrowInvalid):
        return False
    return True


def write_month(db: duckdb.DuckDBPyConnection, month: date, path: Path) -> None:
    """Every hour that is in force and not withdrawn, with its `flag` and `rule`, and whether it `counts`."""
    with replacing(path) as scratch:
        db.execute(
            f"""COPY (
                    SELECT station_id, variable, day, time, value, flag, rule, flag IS DISTINCT FROM 'faulty' AS counts
                    FROM flagged_statements
                    WHERE day BETWEEN DATE '{month}' AND DATE '{month_end(month)}' AND time IS NOT NULL
                      AND variable IN {tuple(POLLUTANTS)} AND station_id IN (SELECT station_id FROM site_spans)
                ) TO {duckdb.ConstantExpression(str(scratch))} (FORMAT parquet, COMPRESSION zstd,
                                                                 COMPRESSION_LEVEL 1)"""
        )
