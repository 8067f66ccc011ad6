"""The workstation: trains, compares, exports and verifies the models that the node runs."""

import leafwatch  # noqa: F401 - turns off telemetry before any job loads ONNX Runtime
