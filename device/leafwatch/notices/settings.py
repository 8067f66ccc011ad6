"""The [notices] section."""

from pydantic import Field

from leafwatch.base.settings import Settings

MORNING_H = 5


class NoticeSettings(Settings):
    quiet_from: int = Field(21, ge=13, le=24, description="From this hour of the day, nothing is pushed.")
    quiet_until: int = Field(7, ge=0, le=12, description="The quiet ends, and the morning's notice comes.")
    wake_for_condensation: bool = Field(
        False, description="Tells at once, at any hour, when dew is near in a greenhouse; once a night."
    )
    wake_for_faults: bool = Field(False, description="Pushes the node's own faults in the quiet hours too.")

    @property
    def waking_hours(self) -> range:
        return range(self.quiet_until, self.quiet_from)

    @property
    def morning(self) -> range:
        return self.waking_hours[:MORNING_H]


DEFAULTS = NoticeSettings()
