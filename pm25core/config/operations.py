"""Settings of unattended running."""

from pydantic import Field, field_validator

from pm25core.config.section import Section


class ScheduleSettings(Section):
    daily_at: str = Field("06:00", description="When `pm25 serve` runs the pipeline, in the region's time.")
    inbox_seconds: float = Field(30, ge=1, description="How often it looks for new files in inbox/.")

    @field_validator("daily_at")
    @classmethod
    def _clock_time(cls, text: str) -> str:
        hour, _, minute = text.partition(":")
        if not (hour.isdecimal() and minute.isdecimal() and int(hour) < 24 and int(minute) < 60):
            raise ValueError(f"'{text}' is not a time of day. Write it like \"06:00\".")
        return text
