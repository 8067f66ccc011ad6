"""What a grower should do about one disease in one block."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, SkipValidation
from pydantic.json_schema import SkipJsonSchema

# The most pressing first.
Action = Literal["cure", "protect", "unknown", "scout", "none"]


@dataclass(frozen=True)
class Topic:
    """Something to tell once. A notice that tells it keeps its `key`, and the keys that it `implies`."""

    key: str
    implies: tuple[str, ...] = ()
    is_minor: bool = False  # it never calls for a notice by itself,
    minor_after: str | None = None  # or not once this key has been told,
    tell_by: datetime | None = None  # unless it would otherwise be untold at this time


class Advice(BaseModel):
    """What to do about one disease, why, and by when. Its sentences are worded for `time`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    disease: str
    title: str = Field(description="The disease's name for a grower.")
    action: Action
    headline: str = Field(description="The action in a few words, with no full stop.")
    reason: str = Field(description="Sentences for a grower.")
    deadline: AwareDatetime | None = Field(None, description="A spray after this comes too late.")
    window_start: AwareDatetime | None = Field(None, description="Of the dry spell in which to spray.")
    window_end: AwareDatetime | None = None
    protected_until: AwareDatetime | None = Field(None, description="Unless more rain ends the cover sooner.")
    question: str | None = Field(None, description="Asks for the growth stage, while that is a guess.")
    # For notices: the reason as a phone shows it, and what there is to tell, if anything.
    brief: SkipJsonSchema[str] = Field("", exclude=True)
    topics: SkipJsonSchema[SkipValidation[list[Topic]]] = Field([], exclude=True)
