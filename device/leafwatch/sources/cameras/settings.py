"""The [[cameras]] tables of the configuration: a class for each `type`."""

import re
from datetime import datetime, time
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from leafwatch.base.errors import translatable
from leafwatch.base.settings import ConfigPath, InBlocks, ModelName, Name, plain_keys
from leafwatch.records.scan import ScanSettings
from leafwatch.sources.cameras.address import Address, parse_address
from leafwatch.sources.source import CAMERA_TYPES, settings_class

_TIME_OF_DAY = r"([01]?\d|2[0-3]|24(?![:.](?!00)))(?:[:.]([0-5]\d))?"
_SPAN = re.compile(rf"\s*{_TIME_OF_DAY}\s*(?:-|–|to)\s*{_TIME_OF_DAY}\s*")


def _span_minutes(span: str) -> tuple[int, int]:
    match = _SPAN.fullmatch("0-24" if span.strip().lower() == "always" else span)
    if match:
        first_hour, first_minute, last_hour, last_minute = map(int, match.groups("0"))
        first, last = first_hour * 60 + first_minute, last_hour * 60 + last_minute
        # "7-6" is more likely to mean 6 pm than a night under lamps.
        if first < last or (first > last and match[2] and len(match[3]) == 2):
            return first, last
    raise ValueError(
        translatable('write two different times on the 24-hour clock, as in "07:00-19:00", or "always"')
    )


def _checked_span(span: str) -> str:
    _span_minutes(span)
    return span


def _number_as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


_Secret = Annotated[SecretStr, BeforeValidator(_number_as_text)]
_Pixels = Annotated[int, Field(ge=16, le=16384)]


class Camera(InBlocks):
    type: str
    name: Name = Field(description="Names the camera in topics and alerts.")
    model: ModelName = Field("symptoms", description="A leaf model: a file, or the name of a shipped one.")
    every_s: float = Field(900, gt=0, description="Seconds between photos, or between looks into a folder.")
    deadline_s: float = Field(30, gt=0, le=600, description="A capture that takes longer is ended.")
    scan: ScanSettings = Field(default_factory=ScanSettings, description="Which parts of a photo are judged.")

    def is_awake(self, local_time: datetime | time) -> bool:
        return True


class FolderCamera(Camera):
    type: Literal["folder"] = Field(description="Photos that something else puts into a folder.")
    path: ConfigPath = Field(description="The folder; the folders within it are searched too.")


class LiveCamera(Camera):
    """A camera that the node asks for each photo. Another package's kind has a `capture` of its own."""

    captured_by: ClassVar[str]
    may_hang: ClassVar[bool] = True  # so it runs in the process that can be ended

    daylight: Annotated[str, AfterValidator(_checked_span)] = Field(
        "07:00-19:00",
        description='The local hours in which photos are taken, or "always". They may span midnight.',
    )

    def is_awake(self, local_time: datetime | time) -> bool:
        first, last = _span_minutes(self.daylight)
        now = local_time.hour * 60 + local_time.minute
        return first <= now < last if first < last else not last <= now < first

    def capture(self) -> bytes:
        """One encoded photo. Raises DeviceError."""
        return bytes(resolve_name(f"leafwatch.sources.cameras.{self.captured_by}")(self))


class _AttachedCamera(LiveCamera):
    width: _Pixels = Field(1920, description="The width to ask the camera for, in pixels.")
    height: _Pixels = Field(1080, description="The height to ask the camera for, in pixels.")
    settle_s: float = Field(2, gt=0, description="The time that exposure and focus get before the photo.")

    @model_validator(mode="after")
    def _leave_time_to_settle(self) -> "_AttachedCamera":
        if self.deadline_s < 2 * self.settle_s:
            raise ValueError("deadline_s must be at least twice settle_s; raise it, or lower settle_s")
        return self


class UsbCamera(_AttachedCamera):
    captured_by = "usb:capture"
    type: Literal["usb"] = Field(description="A webcam or another V4L2 device.")
    device: ConfigPath = Field(
        Path("/dev/video0"), description="A number or a path; a path in /dev/v4l/by-id/ survives replugging."
    )

    @field_validator("device", mode="before")
    @classmethod
    def _number_as_device(cls, device: Any) -> Any:
        return f"/dev/video{device}" if str(device).isdigit() else device


class RpicamCamera(_AttachedCamera):
    captured_by, may_hang = "program:capture_by_rpicam", False
    type: Literal["rpicam"] = Field(description="A Raspberry Pi's ribbon camera, through rpicam-still.")
    index: int = Field(0, ge=0, description="Which camera, on a board with several.")
    options: list[Annotated[str, BeforeValidator(_number_as_text)]] = Field(
        [], description='More arguments for rpicam-still, such as ["--lens-position", "4"].'
    )


class JetsonCamera(_AttachedCamera):
    captured_by, may_hang = "program:capture_by_jetson", False
    type: Literal["jetson"] = Field(description="A Jetson's ribbon camera, through GStreamer.")
    index: int = Field(0, ge=0, description="Which camera, on a board with several.")


class _NetworkCamera(LiveCamera):
    schemes: ClassVar[tuple[str, ...]]

    url: SecretStr = Field(description="The camera's address. Only its host and port are ever shown.")
    username: str | None = Field(
        None,
        repr=False,
        description="Used in place of a user name in `url`, for Basic, or for Digest with MD5 or SHA-256.",
    )
    password: _Secret | None = Field(None, description="Used in place of one in `url`; needs no escaping.")

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr) -> SecretStr:
        parse_address(url.get_secret_value(), cls.schemes)
        return url

    @model_validator(mode="after")
    def _password_needs_a_user(self) -> "_NetworkCamera":
        if self.password and not self.address.username:
            raise ValueError(translatable("a password needs a `username`; add it"))
        return self

    @property
    def address(self) -> Address:
        password = self.password.get_secret_value() if self.password else None
        return parse_address(self.url.get_secret_value(), self.schemes, self.username, password)


class RtspCamera(_NetworkCamera):
    captured_by, schemes = "rtsp:capture", ("rtsp",)
    type: Literal["rtsp"] = Field(
        description="One frame of a network camera's stream in H.264, H.265 or MJPEG. For rtsps://, use a "
        "command."
    )


class HttpCamera(_NetworkCamera):
    captured_by, may_hang, schemes = "http:capture", False, ("http", "https")
    type: Literal["http"] = Field(description="A network camera's snapshot address.")
    ca_file: ConfigPath | None = Field(None, description="A certificate to trust in place of the system's.")
    verify_tls: bool = Field(True, description="False accepts any certificate, and so any impostor.")
    discard_frames: int = Field(
        4,
        ge=0,
        le=20,
        description="Frames fetched and dropped first, since an ESP32-CAM answers with old ones. 0 saves "
        "traffic.",
    )


class CommandCamera(LiveCamera):
    captured_by, may_hang = "program:capture_by_command", False
    type: Literal["command"] = Field(description="Any program that can take a photo.")
    command: list[_Secret] = Field(
        min_length=1,
        description="The program and its arguments, with no shell. It writes the photo to standard output, "
        "or to {file}. Other users of the board can see the arguments in `ps`.",
    )
    working_dir: ConfigPath = Field(
        Path(), validate_default=True, description="Where it runs; by default, beside the configuration."
    )

    @field_validator("command", mode="before")
    @classmethod
    def _refuse_a_shell_line(cls, command: Any) -> Any:
        if isinstance(command, str):
            raise ValueError('no shell is used, so write a list, as in ["fswebcam", "--no-banner", "-"]')
        return command


def _of_its_type(table: Any, info: ValidationInfo) -> Any:
    if not isinstance(table, dict):
        return table
    if "type" not in (keys := plain_keys(table)):
        raise ValueError(f"the key `type` is missing; add one of {', '.join(CAMERA_TYPES)}")
    return settings_class(keys["type"], Camera).model_validate(table, context=info.context)


CameraSettings = Annotated[SerializeAsAny[Camera], BeforeValidator(_of_its_type)]
