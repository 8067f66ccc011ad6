"""How each part of the node is doing."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from leafwatch.node.services import Services
from leafwatch.records.fault import Fault, fault_key, part_name
from leafwatch.records.notice import PLATE_FAULT
from leafwatch.records.status import Reading
from leafwatch.sinks.sink import Sink
from leafwatch.sources.cameras.settings import CameraSettings
from leafwatch.store.history import recent_statuses
from leafwatch.text.wording import Wording
from leafwatch.vision.camera_checks import RECENT_PHOTOS
from leafwatch.web import wording

MOST_COUNTED = 100

# "doubt" is trouble that has not lasted long enough for an alert.
State = Literal["fault", "doubt", "waiting", "off", "ok"]
_WORST_FIRST: list[State] = ["fault", "doubt", "waiting", "ok", "off"]


@dataclass(frozen=True)
class Part:
    title: str
    state: State
    message: str
    facts: Sequence[tuple[str, str]] = ()
    camera: str | None = None


def health(node: Services, words: Wording, now: datetime) -> list[Part]:
    """The worst first."""
    faults: dict[str, list[Fault]] = {}
    for key, fault in node.status.current.faults.items():
        for title in _titles(node, key, fault, words):
            faults.setdefault(title, []).append(fault)
    parts = {part.title: part for part in _as_seen(node, words, now)}
    for title, found in faults.items():
        part = parts.get(title, Part(title, "ok", ""))
        parts[title] = replace(
            part,
            state="fault" if any(fault.alerted for fault in found) else "doubt",
            message=" ".join(wording.sentence(words.say(fault.reason)) for fault in found),
            facts=[
                (words.text("Trouble since"), words.moment(min(fault.since for fault in found), now)),
                *part.facts,
            ],
        )
    return sorted(parts.values(), key=lambda part: _WORST_FIRST.index(part.state))


def _titles(node: Services, key: str, fault: Fault, words: Wording) -> list[str]:
    """A plate that misses wet nights answers every poll, and must not be shown as working."""
    plates = [
        words.say(part_name(f"sensor/{sensor.name}"))
        for block in node.config.all_blocks
        for sensor in block.sensors
        if key == fault_key(PLATE_FAULT, block.name) and "leaf_wet_fraction" in sensor.quantities
    ]
    return plates or [words.say(part_name(key, fault.block))]


def _as_seen(node: Services, words: Wording, now: datetime) -> Iterator[Part]:
    config, readings = node.config, node.status.current.readings
    yield from (_sensor(each.name, readings.get(each.name), words, now) for each in config.sensors)
    yield from (_camera(node, camera, words, now) for camera in config.cameras)
    yield from (_sink(node, sink, words) for sink in node.journal.sinks)
    if not node.journal.sinks:
        yield Part(
            words.text("Messages"),
            "off",
            words.text("No broker or phone is set up, so alerts appear only on this page."),
        )
    if error := node.store.write_error:
        yield Part(words.text("Storage"), "fault", words.say(error))
    else:
        free = round(shutil.disk_usage(config.node.data_dir).free / 1e9, 1)
        yield Part(words.text("Storage"), "ok", words.text("{free} GB are free.", free=free))
    local = words.text("It is {now:clock} on {now:full_date} in {zone}", now=now, zone=str(config.zone))
    if node.timeline.is_trusted:
        yield Part(words.text("Clock"), "ok", f"{local}.")
    else:
        yield Part(
            words.text("Clock"),
            "doubt",
            words.text("{time}, but nothing has set it; give it a network or a clock battery.", time=local),
        )


def _sensor(name: str, reading: Reading | None, words: Wording, now: datetime) -> Part:
    title = words.say(part_name(f"sensor/{name}"))
    if reading is None:
        return Part(title, "waiting", words.text("It has not been read yet."))
    last = (words.text("Last reading"), wording.ago(reading.time, now, words))
    if not reading.is_fresh(now):
        return Part(title, "doubt", words.text("{sensor} has given no reading lately.", sensor=title), [last])
    return Part(title, "ok", "", [last, *(wording.quantity(*each, words) for each in reading.values.items())])


def _camera(node: Services, camera: CameraSettings, words: Wording, now: datetime) -> Part:
    title, model = (
        words.say(part_name(f"camera/{camera.name}")),
        (words.text("Model"), Path(camera.model).stem),
    )
    is_awake = camera.is_awake(now.astimezone(node.config.zone)) or not node.timeline.is_trusted
    asleep = "" if is_awake else words.text("It sleeps until its daylight hours.")
    photo = node.status.current.photos.get(camera.name)
    if photo is None:
        return Part(title, "waiting", asleep or words.text("It has had no photo yet."), [model], camera.name)
    statuses = recent_statuses(node.store, camera.name, RECENT_PHOTOS)
    facts = [
        (words.text("Last photo"), wording.ago(photo.time, now, words)),
        (words.text("Last verdict"), wording.verdict(photo, words)),
        (
            words.text("Clear verdicts"),
            words.text("{clear} of the last {total}", clear=statuses.count("ok"), total=len(statuses)),
        ),
        model,
    ]
    return Part(title, "ok", asleep, facts, camera.name)


def _sink(node: Services, sink: Sink, words: Wording) -> Part:
    waiting = len(node.store.unsent(sink.outbox, MOST_COUNTED))
    count = words.text("{count} or more", count=waiting) if waiting == MOST_COUNTED else str(waiting)
    return Part(words.say(part_name(sink.name)), "ok", "", [(words.text("Messages waiting"), count)])
