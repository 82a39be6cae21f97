"""Formats of what is measured on the ground: monitors, weather stations and sun photometers."""

from pm25core.readers.ground import airnow_headerless, openaq_api, table

# The general table comes last, since it takes any text.
FORMATS = (openaq_api, airnow_headerless, table)
