"""A Jetson's ribbon camera. It needs NVIDIA's GStreamer source, and OpenCV's wheels have no GStreamer."""

from leafwatch.sources.cameras.program import FILE, last_error_line, run_for_photo
from leafwatch.sources.cameras.settings import JetsonCamera

# Low enough for the full-resolution modes of the common sensors.
_FRAMES_A_SECOND = 10


def capture(settings: JetsonCamera) -> bytes:
    frames = round(settings.settle_s * _FRAMES_A_SECOND) + 1
    size = f"width={settings.width},height={settings.height}"
    # The source chats on standard output, so each frame overwrites a file and the last, settled one stays.
    pipeline = (
        f"nvarguscamerasrc sensor-id={settings.index} num-buffers={frames}"
        f" ! video/x-raw(memory:NVMM),{size},framerate={_FRAMES_A_SECOND}/1"
        f" ! nvjpegenc quality=95 ! multifilesink location={FILE}"
    )
    arguments = ["gst-launch-1.0", "--quiet", *pipeline.split()]
    return run_for_photo(arguments, settings.deadline_s, "gst-launch-1.0", last_error_line)
