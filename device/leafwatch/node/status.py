"""Keeps the node's one `Status`, and tells the sinks of each change."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from leafwatch.config.root import Config
from leafwatch.node.timeline import NodeTime
from leafwatch.records.status import BlockStatus, Status
from leafwatch.store.status import stored_status
from leafwatch.store.store import Store


class StatusBoard:
    """Any thread may read `current`. To change a part of it from its old value, hold the store's lock."""

    def __init__(self, config: Config, store: Store, timeline: NodeTime) -> None:
        self._lock = store.lock
        self._timeline = timeline
        self._listeners: list[Callable[[Status], None]] = []
        # A sensor that reports every 20 minutes is not dead because the node has restarted.
        last, sensors = stored_status(store), {sensor.name for sensor in config.sensors}
        is_timed = last is not None and last.time_trusted and timeline.is_trusted
        readings = last.readings if last and is_timed else {}
        self.current = Status(
            timeline.now(),
            timeline.is_trusted,
            tuple(BlockStatus(block.name) for block in config.all_blocks),
            {name: reading for name, reading in readings.items() if name in sensors},
        )

    def listen(self, listener: Callable[[Status], None]) -> None:
        with self._lock:
            self._listeners.append(listener)
            listener(self.current)

    def update(self, **changes: Any) -> None:
        with self._lock:
            timeline = self._timeline
            self.current = replace(
                self.current, time=timeline.now(), time_trusted=timeline.is_trusted, **changes
            )
            for listener in self._listeners:
                listener(self.current)

    def update_block(self, name: str | None, **changes: Any) -> None:
        """`predictions` are added to those that the block has."""
        with self._lock:
            old = self.current.block(name)
            new = replace(
                old, **{**changes, "predictions": {**old.predictions, **changes.get("predictions", {})}}
            )
            if new != old:
                self.update(blocks=tuple(new if each is old else each for each in self.current.blocks))
