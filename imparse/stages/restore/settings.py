"""Settings of the restore stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Options


class RestoreSettings(Options, frozen=True):
    noise: Annotated[float, Meta(ge=0, le=255)] | None = None
    """The standard deviation of the noise in grey levels, in place of the estimate."""
