"""One stored fact. Each sink decides for itself whether to send it, where, and in what words."""

import json
from typing import Any, Literal, NamedTuple

EntryKind = Literal["spray", "stage", "count", "scouting", "sighting", "traits", "taken-back", "old-spray"]
RecordKind = Literal["hour", "imported", "photo", "alert", "notice", "correction", "trial", EntryKind]
URGENT_KINDS = ("alert", "notice")


class Record(NamedTuple):
    id: str
    kind: RecordKind
    subject: str
    payload: str  # a JSON object
    block: str | None = None

    @property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = json.loads(self.payload)
        return fields

    @property
    def is_urgent(self) -> bool:
        """It overtakes a backlog."""
        return self.kind in URGENT_KINDS

    @property
    def series(self) -> str:
        """The routine records of one series are delivered in order."""
        return f"{self.kind}/{self.subject}"
