"""Label aggregation as arrays in, arrays out. Nothing here knows of HTTP, SQL or users' files."""

import os

# ONNX Runtime reads this as it is imported. It would otherwise report its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
