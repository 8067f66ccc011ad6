"""A part of the node that does not work as it should."""

from pydantic import AwareDatetime, BaseModel, ConfigDict


class Fault(BaseModel):
    model_config = ConfigDict(frozen=True)

    since: AwareDatetime
    last_seen: AwareDatetime
    message: str
    alerted: bool = False  # it has lasted long enough for an alert
