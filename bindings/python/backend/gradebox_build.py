"""maturin's build backend, which adds the licences, the compiled interpreters and the guest.

A wheel has the compiled interpreters, and a source distribution has the guest. Installing
the latter needs only Rust, and downloads only crates.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from embedded_licenses import PREBUILT_GUEST, find_guest, write_embedded_licenses
from precompiled import add_precompiled_modules

os.environ.setdefault("MATURIN_NO_MISSING_BUILD_BACKEND_WARNING", "1")


def __getattr__(name: str) -> Any:
    return getattr(maturin, name)


def prepare_metadata_for_build_wheel(*arguments: Any, **keywords: Any) -> str:
    write_embedded_licenses()
    return str(maturin.prepare_metadata_for_build_wheel(*arguments, **keywords))


def build_wheel(wheel_directory: str, *arguments: Any, **keywords: Any) -> str:
    write_embedded_licenses()
    name = str(maturin.build_wheel(wheel_directory, *arguments, **keywords))
    add_precompiled_modules(Path(wheel_directory, name))
    return name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    write_embedded_licenses()
    if PREBUILT_GUEST.is_dir():
        return str(maturin.build_sdist(sdist_directory, config_settings))
    try:
        shutil.copytree(find_guest(), PREBUILT_GUEST)
        return str(maturin.build_sdist(sdist_directory, config_settings))
    finally:
        # Left in a checkout, it would hide every later change to the recipe.
        shutil.rmtree(PREBUILT_GUEST, ignore_errors=True)
