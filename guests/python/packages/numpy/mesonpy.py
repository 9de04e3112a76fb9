"""Replaces numpy's build backend while pip downloads the source distribution.

pip asks the backend for the metadata of what it downloads, and the real backend would compile
all of numpy for the host to produce it.
"""

from __future__ import annotations

import shutil
from pathlib import Path


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    dist_info = Path(metadata_directory, "numpy.dist-info")
    dist_info.mkdir()
    shutil.copyfile("PKG-INFO", dist_info / "METADATA")
    return dist_info.name
