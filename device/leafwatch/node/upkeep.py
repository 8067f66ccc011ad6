"""The jobs that serve the others: writing what waits, and sending it."""

from datetime import timedelta

from leafwatch.node.reporter import Reporter
from leafwatch.records.alert import Alert, record_id
from leafwatch.sinks.mqtt.publisher import Publisher

# A power cut loses at most this much of the open hour's samples. Every commit wears the card.
COMMIT_EVERY_S = 600


class StorageJob:
    name = "storage"
    longest_step_s = 600.0

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter

    def step(self) -> float:
        reporter, store = self._reporter, self._reporter.store
        reporter.save()
        cure = "Records wait in memory; free some space, or change the card."
        reporter.report("storage", store.write_error and f"{store.write_error}. {cure}")
        if any(part.endswith("/software") for part in list(reporter.faults.open)):
            store.check()  # a garbled record shows as an exception in whoever reads it
        if damaged := store.set_aside:
            store.set_aside = None
            reporter.failed(
                "database",
                f"The database was damaged, and is kept as {damaged.name}. What could be read of it was "
                "saved, but risks may lack past hours. The card may be wearing out.",
            )
        else:
            reporter.worked("database")
        return COMMIT_EVERY_S


class BrokerJob:
    name = "broker"
    longest_step_s = 300.0

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher

    def step(self) -> float:
        self._publisher.step()  # it waits by itself
        return 0


def send_test_alert(reporter: Reporter) -> None:
    now, node_id = reporter.now(), reporter.config.node.id
    alert = Alert(
        id=record_id(node_id, "test", now),
        time=now,
        node=node_id,
        kind="fault",
        subject="test",
        level="moderate",
        message=f"This is a test alert from {node_id}. Nothing is wrong.",
        valid_until=now + timedelta(hours=1),
    )
    reporter.save(alerts=[alert])
