"""Pretrained weights, bound into 8-bit ONNX graphs without PyTorch."""
