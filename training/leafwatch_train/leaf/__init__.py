"""Trains a leaf model: photos in, one checked ONNX file and its report out."""
