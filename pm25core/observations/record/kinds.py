"""The kinds of rows that files deliver, so that one rule serves them all."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """A row is known by its series, `day` and `time`."""

    table: str
    series: tuple[str, ...]
    says: tuple[str, ...]  # the columns in which two rows of one series and time can differ
    is_monitored: bool = False  # it has a `feed`, and may be `flagged`
    place: tuple[str, ...] = ()  # tells apart the rows that one series has at one time

    @property
    def key(self) -> tuple[str, ...]:
        return (*self.series, *self.place, "day", "time")

    @property
    def series_name(self) -> str:
        """SQL for a row's series as one text."""
        return f"concat_ws(chr(31), {', '.join(self.series)})"


VALUES = Kind("delivered_values", ("station_id", "variable"), ("value", "flagged", "feed"), is_monitored=True)
WEATHER = Kind("delivered_weather", ("source", "station_id", "variable"), ("value", "lon", "lat", "standing"))
PHOTOMETRY = Kind("delivered_photometry", ("site", "level"), ("aod", "ssa", "lon", "lat", "elevation"))
SCENE_INPUTS = Kind("delivered_scene_inputs", ("role", "source", "grid"), ("digest",))
FIRES = Kind("delivered_fires", ("satellite",), ("frp", "is_fixed"), place=("lon", "lat"))
FIRE_DAYS = Kind("delivered_fire_days", ("satellite", "country"), ("is_watched",))
KINDS = (VALUES, WEATHER, PHOTOMETRY, SCENE_INPUTS, FIRES, FIRE_DAYS)
