"""The node: reads sensors and cameras, judges infection risk and leaves, publishes alerts."""

import os

# ONNX Runtime's own builds report to Microsoft, with a device id, unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
