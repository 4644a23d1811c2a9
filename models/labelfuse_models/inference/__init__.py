"""Exporting networks to ONNX, and running them on a CPU or a GPU."""
