"""Model files: the manifest, and loading and running ONNX."""
