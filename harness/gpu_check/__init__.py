"""Checks the CUDA path. It needs only torch, onnx, ONNX Runtime and transformers, and no hub."""
