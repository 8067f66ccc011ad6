"""Takes one camera's photos, has them judged, and turns the verdicts into records and alerts."""

import logging
from base64 import b64encode
from collections.abc import Iterator
from datetime import timedelta

from leafwatch.agronomy.camera_checks import RECENT_DAYS, RECENT_PHOTOS, photo_problem, silence
from leafwatch.agronomy.symptoms import Infection, Symptoms, probable_cause, symptom_alert
from leafwatch.base.clock import Clock
from leafwatch.base.errors import DeviceError, LeafwatchError
from leafwatch.mqtt.topics import image_topic
from leafwatch.node.child import Judged
from leafwatch.node.inference import DEADLINE_S, LOAD_DEADLINE_S, Inference
from leafwatch.node.reporter import Reporter
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.verdict import Verdict
from leafwatch.sources.cameras.capture import take_photo
from leafwatch.sources.cameras.encoded import fingerprint
from leafwatch.sources.cameras.folder import NewPhoto, new_photos
from leafwatch.sources.cameras.settings import CameraSettings, FolderCamera
from leafwatch.store.history import recent_infections, recent_statuses
from leafwatch.store.photos import archive_name
from leafwatch.store.store import Record

PATIENCE = timedelta(minutes=30)
# A dark morning or a fogged lens passes by itself.
BLIND_PATIENCE = timedelta(hours=3)
FASTER_WHILE_DUE = 3
LOOK_FOR_DAYLIGHT_S = 60

log = logging.getLogger(__name__)


class CameraJob:
    """A step handles one photo, so that a full folder neither starves the watchdog nor delays a stop."""

    def __init__(
        self, camera: CameraSettings, inference: Inference, reporter: Reporter, clock: Clock
    ) -> None:
        config = reporter.config
        self.name = f"camera/{camera.name}"
        # Every camera may be ahead of this one in the queue for the child process.
        self.longest_step_s = sum(
            LOAD_DEADLINE_S + 3 * DEADLINE_S + each.deadline_s for each in config.cameras
        )
        self._camera = camera
        self._inference = inference
        self._reporter = reporter
        self._config = config
        self._store = reporter.store
        self._clock = clock
        self._round: Iterator[NewPhoto] | None = None
        self._round_began_s = 0.0
        self._shows_photos = bool(config.mqtt and config.mqtt.home_assistant)
        for record in self._store.records("photo", last=1, subject=camera.name):
            self._summarise(Verdict.model_validate_json(record.payload))

    def step(self) -> float:
        camera = self._camera
        if self._round is None:
            local = self._reporter.now().astimezone(self._config.zone)
            # A clock that was never set says nothing about daylight.
            if self._reporter.timeline.is_trusted and not camera.is_awake(local):
                return LOOK_FOR_DAYLIGHT_S
            self._round, self._round_began_s = self._new_photos(), self._clock.steady_s()
        try:
            if new := next(self._round, None):
                self._take_up(new)
                return 0
            self._reporter.worked(self.name)
        except LeafwatchError as error:
            patience = PATIENCE if isinstance(error, DeviceError) else timedelta()
            self._reporter.failed(self.name, f"Camera {camera.name} gives no verdicts: {error}", patience)
        self._round = None
        return max(0.001, self._round_began_s + self._interval_s() - self._clock.steady_s())

    def _new_photos(self) -> Iterator[NewPhoto]:
        camera = self._camera
        if isinstance(camera, FolderCamera):
            self._inference.load(camera)
            days, today = self._store.state(f"{self.name}/days", []), self._reporter.now().toordinal()
            for new in new_photos(camera, self._has_seen, skip=self._config.node.data_dir):
                days = [*(day for day in days if day < today), today][-RECENT_DAYS:]
                self._store.add(state={f"{self.name}/days": days})
                yield new
            self._reporter.report(f"{self.name}/folder", silence(camera.name, days, today))
        else:
            photo = take_photo(camera, self._inference.child, self._store.state(f"{self.name}/last"))
            self._store.add(state={f"{self.name}/last": fingerprint(photo)})
            yield NewPhoto("", fingerprint(photo), photo)

    def _has_seen(self, key: str) -> bool:
        return self._store.has(self._photo_id(key))

    def _photo_id(self, key: str) -> str:
        """A file's id must not depend on when it is taken up."""
        if isinstance(self._camera, FolderCamera):
            return f"{self._config.node.id}/photo/{self._camera.name}/{key}"
        return record_id(self._config.node.id, f"photo/{self._camera.name}", self._reporter.now(), key[:8])

    def _take_up(self, new: NewPhoto) -> None:
        camera, reporter = self._camera, self._reporter
        now = reporter.now()
        name = archive_name(now, camera.name, new.key, new.name)
        try:
            judged = self._judge(new)
        except LeafwatchError:
            if not isinstance(camera, FolderCamera):
                reporter.photos.save(name, new.photo, is_evidence=False)  # there is no other copy
            raise
        symptoms = Symptoms.model_validate(self._store.state(f"{self.name}/symptoms", {}))
        confirmed = symptoms.see(now, judged.verdict.symptoms)
        is_worth_keeping = judged.verdict.status != "unreadable" or not isinstance(camera, FolderCamera)
        is_kept = is_worth_keeping and reporter.photos.save(name, new.photo, is_evidence=bool(confirmed))
        taken_at = judged.taken_at if isinstance(camera, FolderCamera) else None
        message = PhotoMessage(
            id=self._photo_id(new.key),
            time=taken_at or now,
            time_trusted=taken_at is not None or reporter.timeline.is_trusted,
            camera=camera.name,
            file=new.name or name,
            model=judged.model,
            kept_as=name if is_kept else None,
            **dict(judged.verdict),
        )
        log.info("Camera %s: %r is %s", camera.name, message.file, _in_a_word(judged.verdict))
        reporter.save(
            [Record(message.id, "photo", camera.name, f"photo/{camera.name}", message.model_dump_json())],
            [self._alert(label, symptoms, message, judged.thumbnail) for label in confirmed],
            {f"{self.name}/symptoms": symptoms.model_dump(mode="json")},
        )
        self._summarise(judged.verdict)
        if reporter.publisher and self._shows_photos and judged.thumbnail:
            reporter.publisher.retain({image_topic(self._config.node.id, camera.name): judged.thumbnail})
        problem = photo_problem(camera.name, recent_statuses(self._store, camera.name, RECENT_PHOTOS))
        is_batch = isinstance(camera, FolderCamera)
        reporter.report(f"{self.name}/photos", problem, timedelta() if is_batch else BLIND_PATIENCE)

    def _judge(self, new: NewPhoto) -> Judged:
        camera, problem = self._camera, new.problem
        for _ in range(0 if problem else 2):
            # If the model loads and the child still dies, the photo is to blame; it must not block the rest.
            self._inference.load(camera)
            try:
                return self._inference.judge(camera, new.photo, self._shows_photos)
            except DeviceError as error:
                problem = str(error)
        self._inference.load(camera)
        return Judged(Verdict(status="unreadable", reason=problem), camera.model, None, None)

    def _alert(self, label: str, symptoms: Symptoms, photo: PhotoMessage, thumbnail: bytes | None) -> Alert:
        evidence = {
            "photo_id": photo.id,
            "file": photo.file,
            "kept_as": photo.kept_as,
            "taken": photo.time.isoformat(),
            "jpeg_base64": b64encode(thumbnail or b"").decode(),
        }
        cause = probable_cause(label, photo.time, self._infections())
        confidence, outbreak, config = photo.symptoms[label], symptoms.outbreaks[label], self._config
        return symptom_alert(
            config.node.id, photo.camera, label, confidence, outbreak, cause, evidence, config.zone
        )

    def _interval_s(self) -> float:
        now = self._reporter.now()
        are_symptoms_due = any(infection.is_due(now) for infection in self._infections())
        return self._camera.every_s / (FASTER_WHILE_DUE if are_symptoms_due else 1)

    def _infections(self) -> list[Infection]:
        return recent_infections(self._store, self._config.watched)

    def _summarise(self, verdict: Verdict) -> None:
        with self._store.lock:
            verdicts = {**self._reporter.summary.verdicts, self._camera.name: _in_a_word(verdict)}
            self._reporter.summarise(verdicts=verdicts)


def _in_a_word(verdict: Verdict) -> str | None:
    return verdict.label if verdict.status == "ok" else verdict.status
