"""What the user gives with a weather file, and what they must be told or asked in return."""

from dataclasses import dataclass, field
from datetime import tzinfo

from leafwatch.base.errors import MissingOptionsError
from leafwatch.base.settings import Cultivation
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.weather.headings import Column


class NoZoneError(MissingOptionsError):
    """Neither the file nor the user names the zone of its times, and nothing else is missing."""


@dataclass
class FileRequest:
    """Reading goes on with a stand-in for whatever is missing, so that one refusal can list it all."""

    place: str
    zone: tzinfo | None
    columns: list[Column]
    date_order: DateOrder | None
    site_zone: tzinfo | None
    setting: Cultivation | None
    notes: list[str] = field(default_factory=list)
    _missing: dict[tuple[str, str], str] = field(default_factory=dict)

    def need(self, option: str, likely_value: str, problem: str) -> None:
        self._missing.setdefault((option, likely_value), problem)

    def refuse_if_missing(self) -> None:
        if options := sorted(self._missing, key=lambda each: each[0]):
            problems = "".join(f"\n- {self._missing[each]}" for each in options)
            raise (NoZoneError if options[0][0] == "--timezone" else MissingOptionsError)(
                f"{self.place}: it does not say all that is needed to read it.{problems}\n"
                "--save-profile FILE keeps your answers, and --profile FILE gives them again.",
                [word for option in options for word in option],
            )
