"""Settings of unattended running."""

from typing import Literal, get_args

from pydantic import Field, NonNegativeInt, field_validator

from pm25core.config.section import Section

Event = Literal["failure", "stale", "haze", "warning"]
EVENTS: tuple[Event, ...] = get_args(Event)


class ScheduleSettings(Section):
    daily_at: str = Field("06:00", description="When `pm25 serve` runs the pipeline, in the region's time.")
    hourly_minute: int = Field(
        40, ge=0, le=59, description="At how many minutes past each UTC hour it updates Now. Needs a restart."
    )
    retry_hours: float = Field(3, ge=0.1, description="How soon it tries again after a failure, or for late data.")
    inbox_seconds: float = Field(
        30, ge=1, le=600, description="How often it looks at the clock, at inbox/ and at this file. Needs a restart."
    )
    processes: int = Field(
        0, ge=0, description="How many processes share a long run; 0 takes one a core, up to four, if memory allows."
    )

    @field_validator("daily_at")
    @classmethod
    def _clock_time(cls, text: str) -> str:
        hour, _, minute = text.partition(":")
        if not (hour.isdecimal() and minute.isdecimal() and int(hour) < 24 and int(minute) < 60):
            raise ValueError(f"'{text}' is not a time of day. Write it like \"06:00\".")
        return text


class AlertSettings(Section):
    events: list[Event] = Field(
        list(EVENTS),
        description="What messages tell of, unless an address chooses for itself. Addresses are secrets: put them in "
        "the environment variable PM25_NOTIFY_URLS, and a webhook's in PM25_WEBHOOK_URL.",
    )
    stale_days: Literal["auto"] | NonNegativeInt = Field(
        "auto",
        description='Maps or inputs older than this many days are stale; 0 is never. "auto" is 3 with sources in use, '
        "else never.",
    )
