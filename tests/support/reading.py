"""Reading one file the way ingest does."""

from pm25core import readers
from pm25core.readers.shapes import ReadContext, ReadOptions


def read_file(path, timezone="Asia/Shanghai", **options):
    """The pieces, and the counts of what was screened."""
    context = ReadContext(timezone, options=ReadOptions(**options))
    return list(readers.read(readers.recognise(path), path, context)), context.screened
