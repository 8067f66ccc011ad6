"""What reading a file has to tell the user: what was chosen or dropped, and what must still be given."""

from dataclasses import dataclass, field

from leafwatch.base.errors import MissingOptionsError


class NoZoneError(MissingOptionsError):
    """Neither the file nor the user names the zone of its times, and nothing else is missing."""


@dataclass
class Remarks:
    """Reading goes on with a stand-in for whatever is missing, so that one refusal can list it all."""

    notes: list[str] = field(default_factory=list)
    _missing: dict[tuple[str, str], str] = field(default_factory=dict)

    def need(self, option: str, likely_value: str, problem: str) -> None:
        self._missing.setdefault((option, likely_value), problem)

    def refuse_if_missing(self, place: str) -> None:
        if self._missing:
            problems = "".join(f"\n- {problem}" for problem in self._missing.values())
            is_zone_alone = all(option == "--timezone" for option, _ in self._missing)
            raise (NoZoneError if is_zone_alone else MissingOptionsError)(
                f"{place}: it does not say all that is needed to read it.{problems}",
                [word for option in self._missing for word in option],
            )
