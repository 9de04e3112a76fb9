"""Keeps the frameworks offline, and their logs and caches in a temporary directory."""

import os
import tempfile

DATA_DIRECTORY = tempfile.TemporaryDirectory()
os.environ |= {
    "HF_HOME": DATA_DIRECTORY.name,
    "HF_HUB_OFFLINE": "1",
    "HF_EVALUATE_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "INSPECT_DISPLAY": "none",
    "INSPECT_LOG_DIR": DATA_DIRECTORY.name,
    "INSPECT_TRACE_FILE": f"{DATA_DIRECTORY.name}/trace.log",
}
