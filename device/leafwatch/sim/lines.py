"""A microcontroller that prints its readings, a line at a time."""

import json
from typing import Literal

from leafwatch.sim.terminal import Conditions, Instrument, Simulator
from leafwatch.sources.serial.profile import Profile


class Board(Simulator):
    """With `every_s=None` it prints only what `send` is given."""

    def __init__(
        self,
        profile: str | Profile,
        conditions: Conditions = dict,
        form: Literal["json", "csv"] = "json",
        every_s: float | None = 1,
    ) -> None:
        super().__init__()
        self._board = Instrument(Profile.load(profile) if isinstance(profile, str) else profile, conditions)
        self._form = form
        self._every_s = every_s

    def idle_s(self) -> float | None:
        return self._every_s

    def act_unasked(self) -> None:
        device = self._board.device
        fields, cells = {}, ["0"] * device.value_count
        for name, raw in self._board.measure().items():
            fields[device.values[name].key or name] = round(raw, 3)
            cells[device.values[name].at] = str(round(raw, 3))
        self.reply(f"{json.dumps(fields) if self._form == 'json' else ','.join(cells)}\r\n".encode())
