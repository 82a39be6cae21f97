"""FIRMS tables, as the feeds and the archive write them."""

import pandas as pd


def firms(*rows, kind=None):
    """Each row is a satellite, a UTC time, a longitude, a latitude and a power."""
    table = pd.DataFrame(rows, columns=["satellite", "at", "longitude", "latitude", "frp"])
    times = pd.to_datetime(table.pop("at"))
    table = table.assign(acq_date=times.dt.strftime("%Y-%m-%d"), acq_time=times.dt.strftime("%H%M"))
    return table.assign(**{} if kind is None else {"type": kind}).to_csv(index=False)
