"""ONNX Runtime, model manifests, and a package for each kind of model."""
