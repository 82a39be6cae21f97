"""Formats of weather models and services."""

from pm25core.readers.weather import era5, grib, merra2, open_meteo, wrf

FORMATS = (wrf, merra2, era5, grib, open_meteo)
