"""The base of every table of `region.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of `region.toml`. A field's description is its comment in the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
