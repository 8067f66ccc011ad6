"""Has one camera's photos judged, and turns the verdicts into records and alerts."""

import logging
from base64 import b64encode
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from pydantic import TypeAdapter

from leafwatch.base.class_names import everyday_name
from leafwatch.base.errors import DeviceError, LeafwatchError
from leafwatch.base.job import Health
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.base.times import parse_time
from leafwatch.node.child import Judged, Turn
from leafwatch.node.inference import DEADLINE_S, LOAD_DEADLINE_S
from leafwatch.node.services import Services
from leafwatch.node.suspicions import SUSPICIONS, as_answered, open_suspicion, suspects_in, teach
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.hour import HOUR
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.record import Record
from leafwatch.records.verdict import DISEASED, Verdict
from leafwatch.sources.cameras.folder import NewPhoto
from leafwatch.sources.cameras.settings import CameraSettings, FolderCamera
from leafwatch.store.photos import Shelf, archive_name
from leafwatch.vision.camera_checks import RECENT_PHOTOS, could_judge, framing, photo_problem, why_unjudged
from leafwatch.vision.memory import Memory, Outbreak
from leafwatch.vision.suspects import Suspect
from leafwatch.vision.symptoms import symptom_alert

# A dark morning or a fogged lens passes by itself.
POOR_PHOTOS_PATIENCE = timedelta(hours=3)
LONGEST_PAUSE_S = 6 * 3600

MEMORY = StateKey[Memory]("camera/{}/memory", TypeAdapter(Memory), Memory)
# What releases up to 0.3.0 knew of a camera's outbreaks.
_OLD_MEMORY = StateKey[dict[str, Any]]("camera/{}/symptoms", TypeAdapter(dict[str, Any]), dict)
# How the ids of every folder camera's photos have begun, so that a new name does not make them new.
_ID_PREFIXES = StateKey[set[str]]("photo-id-prefixes", TypeAdapter(set[str]), set)

log = logging.getLogger(__name__)


class CameraJudge:
    """The node's `PhotoJudge`."""

    def __init__(self, camera: CameraSettings, node: Services) -> None:
        config, store = node.config, node.store
        # Every camera may be ahead of this one in the queue for the child process.
        self.longest_s = sum(LOAD_DEADLINE_S + 3 * DEADLINE_S + each.deadline_s for each in config.cameras)
        self._camera = camera
        self._node = node
        self._blocks = [block for block in config.all_blocks if camera in block.cameras]
        self._is_folder = isinstance(camera, FolderCamera)
        # For each photo that was put off: when it is due, and the pause before that.
        self._waiting: dict[str, tuple[float, float]] = {}
        self._failure: Reason | None = None
        self._shows_photos = bool(config.mqtt and config.mqtt.home_assistant)
        prefixes = {each.name: f"{config.node.id}/photo/{each.name}/" for each in config.cameras}
        self._id_prefix, ever_used = prefixes[camera.name], store.get(_ID_PREFIXES)
        self._own_prefixes = [self._id_prefix, *(ever_used - set(prefixes.values()))]
        if self._is_folder:
            store.put(_ID_PREFIXES, ever_used | {self._id_prefix})
        for record in store.records("photo", last=1, subject=camera.name):
            self._show(PhotoMessage.model_validate_json(record.payload), None)

    def load_model(self) -> None:
        self._node.inference.load(self._camera)

    def has_seen(self, key: str) -> bool:
        if key in self._waiting:
            return self._node.clock.steady_s() < self._waiting[key][0]
        return any(self._node.store.has(prefix + key) for prefix in self._own_prefixes)

    def are_symptoms_due(self) -> bool:
        now = self._node.timeline.now()
        return any(each.due_from for each in self._suspects(now))

    def take(self, new: NewPhoto) -> None:
        camera, node = self._camera, self._node
        now = node.timeline.now()
        name = archive_name(now, camera.name, new.key, new.name)
        try:
            judged = self._judge(new)
        except LeafwatchError as error:
            if self._is_folder and isinstance(error, DeviceError):
                self._put_off(new, error)
                return
            if not self._is_folder:
                node.photos.save(name, new.photo)  # there is no other copy
            raise
        self._waiting.pop(new.key, None)
        verdict = judged.verdict
        shelf: Shelf = "evidence" if judged.reports else "symptoms" if verdict.symptoms else "routine"
        is_worth_keeping = verdict.status != "unreadable" or not self._is_folder
        is_kept = is_worth_keeping and node.photos.save(name, new.photo, shelf)
        taken_at = judged.taken_at if self._is_folder else None
        live_id = record_id(node.config.node.id, f"photo/{camera.name}", now, new.key[:8])
        photo = PhotoMessage(
            id=self._id_prefix + new.key if self._is_folder else live_id,
            time=taken_at or now,
            time_trusted=taken_at is not None or node.timeline.is_trusted,
            block=self._blocks[0].name,
            camera=camera.name,
            file=new.name or name,
            model=judged.model,
            kept_as=name if is_kept else None,
            **dict(verdict),
        )
        log.info("Camera %s: %r is %s", camera.name, photo.file, photo.in_a_word)
        with node.store.lock:
            if judged.memory:
                node.store.put(MEMORY.of(camera.name), judged.memory)
            if judged.reports:
                open_suspicion(node, photo, judged.reports)
            record = Record(photo.id, "photo", camera.name, photo.model_dump_json(), photo.block)
            node.journal.save([record], self._alerts(photo, judged))
        self._show(photo, judged.thumbnail)
        self._report_problem(judged.is_frozen)

    def check(self, photos: Iterable[NewPhoto]) -> tuple[Health, str]:
        camera, node = self._camera, self._node
        self.load_model()  # it refuses unless every provider has started
        model = f"Model {camera.model} runs on {node.config.inference.providers[0]}"
        verdicts = [node.inference.judge(camera, new.photo).verdict for new in islice(photos, RECENT_PHOTOS)]
        say = node.config.words.say
        if problem := photo_problem(camera.name, self._recent() or verdicts):
            return "fault", say(problem)
        if not verdicts:
            return "ok", f"{model}. The folder has no photos yet."
        last = next(filter(could_judge, reversed(verdicts)), verdicts[-1])
        if not could_judge(last):
            return "warning", f"{model}, but it cannot judge the photo. {say(why_unjudged(last))}"
        name = "symptoms" if last.label == DISEASED else everyday_name(last.label or "")
        seen = name if last.status == "ok" else "no clear symptom"
        aim = f" {say(framing(last.aim))}" if last.aim else ""
        return "ok", f"{model}, and sees {seen}.{aim}"

    def _report_problem(self, is_frozen: bool) -> None:
        camera, node, key = self._camera, self._node, f"camera/{self._camera.name}/photos"
        fault, now_s = node.status.current.faults.get(key), node.clock.steady_s()
        patience = timedelta() if self._is_folder else POOR_PHOTOS_PATIENCE
        if any(now_s < due_s + camera.every_s for due_s, _ in self._waiting.values()):
            problem, patience = self._failure, POOR_PHOTOS_PATIENCE
        elif is_frozen:
            problem = Reason("picture-frozen", camera=camera.name)
        else:
            problem = photo_problem(camera.name, self._recent(), is_standing=bool(fault and fault.alerted))
        node.faults.report(key, problem, patience)

    def _recent(self) -> list[PhotoMessage]:
        records = self._node.store.records("photo", RECENT_PHOTOS, self._camera.name)
        return [PhotoMessage.model_validate_json(record.payload) for record in records]

    def _judge(self, new: NewPhoto) -> Judged:
        camera = self._camera
        self.load_model()
        if new.problem:
            verdict = Verdict(status="unreadable", cause=new.problem).worded(self._node.config.words.say)
            return Judged(verdict, camera.model, None, None)
        timeline = self._node.timeline
        time = new.modified or timeline.now()
        turn = Turn(self._memory(), time, timeline.is_trusted, is_live=not self._is_folder)
        return self._node.inference.judge(camera, new.photo, self._shows_photos, turn)

    def _memory(self) -> Memory:
        """The camera's memory, which has learned the grower's answers since its last photo."""
        store, name, now = self._node.store, self._camera.name, self._node.timeline.now()
        with store.lock:
            memory = store.get(MEMORY.of(name))
            if memory.last_photo is None:  # an upgrade must not tell a standing outbreak again
                for label, old in store.get(_OLD_MEMORY.of(name)).get("outbreaks", {}).items():
                    ago_h = abs(now - parse_time(old["last_seen"])) / HOUR
                    memory.outbreaks[label] = Outbreak(last_seen=-ago_h, is_told=old["alerted"])
            teach(store, name, memory)
            store.put(MEMORY.of(name), memory)
        return memory

    def _put_off(self, new: NewPhoto, error: DeviceError) -> None:
        """The child hung, died or ran out of memory, which does not show that the photo is damaged.

        The photo stays new, and is tried ever more seldom, so that it cannot hold up the others.
        """
        camera, node = self._camera, self._node
        self.load_model()  # if this fails as well, the fault is the camera's own
        _, pause_s = self._waiting.get(new.key, (0, camera.every_s / 4))
        pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
        self._waiting[new.key] = node.clock.steady_s() + pause_s, pause_s
        self._failure = Reason("camera-photo-waits", camera=camera.name, file=new.name, cause=error.reason)
        node.faults.report(f"camera/{camera.name}/photos", self._failure, POOR_PHOTOS_PATIENCE)

    def _alerts(self, photo: PhotoMessage, judged: Judged) -> list[Alert]:
        """One for each label."""
        config, reports = self._node.config, [each for each in judged.reports if each.is_alert]
        return [
            symptom_alert(
                config.node.id,
                self._node.timeline.now(),
                photo,
                [each for each in reports if each.label == label],
                self._suspects(photo.time),
                {"jpeg_base64": b64encode(judged.thumbnail or b"").decode()},
                Reason("answer-on-page") if config.web else photo.next_step,
            )
            for label in dict.fromkeys(each.label for each in reports)
        ]

    def _suspects(self, seen: datetime) -> list[Suspect]:
        listed = [each for block in self._blocks for each in suspects_in(self._node, block.name, seen)]
        return sorted(listed, key=lambda each: each.due_from is None)

    def _show(self, photo: PhotoMessage, thumbnail: bytes | None) -> None:
        status, name = self._node.status, self._camera.name
        with self._node.store.lock:
            thumbnails = {**status.current.thumbnails, **({name: thumbnail} if thumbnail else {})}
            shown = as_answered(self._node.store.get(SUSPICIONS), photo)
            status.update(photos={**status.current.photos, name: shown}, thumbnails=thumbnails)
