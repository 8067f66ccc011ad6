"""What a grower should do in one block: the spray plan, and each disease's part in it."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from leafwatch.base.reason import Reason
from leafwatch.records.infection import Infection

# The most pressing first.
Action = Literal["cure", "protect", "unknown", "scout", "none"]


class _Fact(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Timed(_Fact):
    deadline: AwareDatetime | None = Field(None, description="A spray after this comes too late.")
    window_start: AwareDatetime | None = Field(None, description="Of the dry spell in which to spray.")
    window_end: AwareDatetime | None = None


class Need(Timed):
    """Why one disease is in a pass. Without a deadline, the spray is overdue."""

    disease: str
    title: str = Field(description="The disease's name for a grower.")
    action: Literal["cure", "protect"]
    reasons: list[Reason]
    infection: Infection | None = Field(None, description="The missed or expected one that calls for it.")
    joins: bool = Field(False, description="It could wait, and joins the pass to spare another.")


class Application(_Fact):
    """One product in the tank."""

    product: str | None = Field(description="Null if the settings list none for these diseases.")
    diseases: list[str]
    cures: bool


class SprayPass(Timed):
    """One trip with the sprayer. Without a deadline, it is overdue."""

    action: Literal["cure", "protect"]
    needs: list[Need]
    tank: list[Application]
    summary: Reason
    reasons: list[Reason] = Field(description="With what to spray, and when it will be dry.")

    @property
    def causes(self) -> list[Reason]:
        """For each disease that calls for the pass, why; a cure first."""
        by_title: dict[str, list[Reason]] = {}
        for need in sorted(self.needs, key=lambda need: need.action):
            by_title.setdefault(need.title, []).extend([] if need.joins else need.reasons)
        return [Reason("of-disease", disease=title, reasons=why) for title, why in by_title.items() if why]


class Conclusion(Timed):
    time: AwareDatetime
    block: str | None = Field(None, description="The field or compartment, on a node that has blocks.")
    action: Action
    summary: Reason = Field(description="The headline, as a code with values.")
    reasons: list[Reason]


class Plan(Conclusion):
    """What to do next in one block. Its deadline and window are those of its first pass."""

    passes: list[SprayPass] = Field(
        [], description="The next one. Diseases for which no product is listed have one of their own."
    )
    last_spray: AwareDatetime | None = None
    enter_from: AwareDatetime | None = Field(None, description="While a product's re-entry time runs.")
    pick_from: AwareDatetime | None = Field(None, description="While a product's harvest interval runs.")


class Advice(Conclusion):
    """What to do about one disease, why, and by when. It agrees with the block's plan."""

    disease: str
    title: str = Field(description="The disease's name for a grower.")
    crops: list[str] = []
    last_spray: AwareDatetime | None = None
    protected_until: AwareDatetime | None = Field(None, description="Unless more rain ends the cover sooner.")
    missed: list[Infection] = Field([], description="Recent ones that matter, and that no spray will stop.")
    scouting: list[Reason] = Field([], description="Why and how to look for the disease, after `missed`.")
    how_to_scout: list[Reason] = Field([], description="Where to look, for some diseases.")
    count_request: list[Reason] = Field([], description="Asks for a count that could save sprays.")
