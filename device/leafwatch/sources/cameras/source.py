"""Takes one camera's photos when they are due, and hands each to its judge."""

from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta, tzinfo
from pathlib import Path
from typing import Protocol

from pydantic import TypeAdapter

from leafwatch.base.errors import DeviceError, LeafwatchError
from leafwatch.base.job import Check, Health, attempt
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sources.cameras.capture import take_photo
from leafwatch.sources.cameras.encoded import fingerprint
from leafwatch.sources.cameras.folder import NewPhoto, new_photos
from leafwatch.sources.cameras.settings import CameraSettings, FolderCamera, LiveCamera
from leafwatch.sources.source import Intake, Source
from leafwatch.vision.camera_checks import RECENT_DAYS, silence

PATIENCE = timedelta(minutes=30)
FASTER_WHILE_DUE = 3
LOOK_FOR_DAYLIGHT_S = 60

DAYS_WITH_PHOTOS = StateKey[list[int]]("camera/{}/days", TypeAdapter(list[int]), list)
LAST_FINGERPRINT = StateKey[str]("camera/{}/last", TypeAdapter(str), str)


class PhotoJudge(Protocol):
    longest_s: float

    def load_model(self) -> None: ...

    def has_seen(self, key: str) -> bool: ...

    def take(self, new: NewPhoto) -> None: ...

    def are_symptoms_due(self) -> bool: ...

    def check(self, photos: Iterable[NewPhoto]) -> tuple[Health, str]: ...


class CameraSource(Source):
    """A step handles one photo, so that a full folder neither starves the watchdog nor delays a stop."""

    def __init__(
        self,
        camera: CameraSettings,
        intake: Intake,
        judge: PhotoJudge,
        child: IsolatedProcess,
        zone: tzinfo,
        data_dir: Path,
    ) -> None:
        super().__init__(intake)
        self.name = f"camera/{camera.name}"
        self.faults = [self.name, f"{self.name}/photos", f"{self.name}/folder"]
        self.longest_step_s = judge.longest_s
        self._camera = camera
        self._judge = judge
        self._child = child
        self._zone = zone
        self._data_dir = data_dir
        self._round: Iterator[NewPhoto] | None = None
        self._round_began_s = 0.0

    def step(self) -> float:
        camera, intake = self._camera, self.intake
        if self._round is None:
            # A clock that was never set says nothing about daylight.
            if intake.is_time_trusted() and not camera.is_awake(intake.now().astimezone(self._zone)):
                return LOOK_FOR_DAYLIGHT_S
            self._round, self._round_began_s = self._new_photos(), intake.clock.steady_s()
        try:
            if new := next(self._round, None):
                self._judge.take(new)
                return 0
            intake.report(self.name, None)
        except LeafwatchError as error:
            fault = Reason("camera-failed", camera=camera.name, cause=error.reason)
            intake.report(self.name, fault, PATIENCE if isinstance(error, DeviceError) else timedelta())
        self._round = None
        interval_s = camera.every_s / (FASTER_WHILE_DUE if self._judge.are_symptoms_due() else 1)
        return max(0.001, self._round_began_s + interval_s - intake.clock.steady_s())

    def run_once(self, is_stopping: Callable[[], bool]) -> None:
        while not is_stopping() and self.step() == 0:
            pass

    def check(self) -> Iterator[Check]:
        photos = self._new_photos()
        if isinstance(self._camera, FolderCamera):
            photos = new_photos(self._camera, lambda _: False, skip=self._data_dir)
        yield attempt(self.name, lambda: self._judge.check(photos))

    def _new_photos(self) -> Iterator[NewPhoto]:
        camera, state = self._camera, self.intake.state
        if isinstance(camera, FolderCamera):
            self._judge.load_model()
            key, today = DAYS_WITH_PHOTOS.of(camera.name), self.intake.now().toordinal()
            for new in new_photos(camera, self._judge.has_seen, skip=self._data_dir):
                state.put(key, [*(day for day in state.get(key) if day < today), today][-RECENT_DAYS:])
                yield new
            self.intake.report(f"{self.name}/folder", silence(camera.name, state.get(key), today))
        elif isinstance(camera, LiveCamera):
            last = LAST_FINGERPRINT.of(camera.name)
            photo = take_photo(camera, self._child, state.get(last))
            state.put(last, fingerprint(photo))
            yield NewPhoto("", fingerprint(photo), photo)
