"""Formats of monitor readings and station lists."""

from pm25core.readers.ground import station_table

# The general table comes last, since it takes any text.
FORMATS = (station_table,)
