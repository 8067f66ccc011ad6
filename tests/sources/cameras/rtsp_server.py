"""GStreamer's RTSP server, run by the system's Python: rtsp_server.py FOLDER PASSWORD. Prints its port.

Streams each FOLDER/NAME.jpg, as it is when a client connects, at /NAME (H.264), /NAME.h265 and /NAME.mjpeg.
"""

import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

ENCODERS = {
    "": "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=5 threads=1 ! rtph264pay",
    ".h265": "x265enc tune=zerolatency speed-preset=ultrafast key-int-max=5 qp=10 option-string=pools=none"
    " ! h265parse ! rtph265pay config-interval=-1",
    ".mjpeg": "jpegenc ! rtpjpegpay",
}

Gst.init(None)
if not all(map(Gst.ElementFactory.find, ["jpegenc", "x264enc", "x265enc"])):
    sys.exit("an encoder is missing")
token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
login = GstRtspServer.RTSPAuth()
login.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
login.add_digest("admin", sys.argv[2], token)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
server.set_auth(login)
rights = "viewer, media.factory.access=true, media.factory.construct=true"
for photo in Path(sys.argv[1]).glob("*.jpg"):
    for suffix, encoder in ENCODERS.items():
        factory = GstRtspServer.RTSPMediaFactory()
        factory.set_launch(
            f'( filesrc location="{photo}" ! jpegdec ! imagefreeze ! video/x-raw,framerate=25/1'
            f" ! {encoder} name=pay0 )"
        )
        factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
        server.get_mount_points().add_factory(f"/{photo.stem}{suffix}", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
