import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # one of the peers loads onnxruntime
