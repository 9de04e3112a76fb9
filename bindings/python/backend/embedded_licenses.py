"""Collects the licence texts of all that the wheel embeds: the Python guest and the Rust crates.

Run as a script from the repository's root, it writes the file that `license-files` matches.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path

RECIPE_DIRECTORY = Path("guests/python")
# build.rs embeds this directory, if it exists, instead of running the recipe.
PREBUILT_GUEST = RECIPE_DIRECTORY / "built"
OUTPUT_PATH = Path("LICENSES-EMBEDDED.txt")
LICENSE_FILE_PREFIXES = ("LICENSE", "LICENCE", "COPYING", "NOTICE")


def find_guest() -> Path:
    """Returns the directory of the built guest, in build.rs's order of preference."""
    if path := os.environ.get("GRADEBOX_GUEST"):
        return Path(path)
    if PREBUILT_GUEST.is_dir():
        return PREBUILT_GUEST
    return Path(run_command(sys.executable, str(RECIPE_DIRECTORY / "build.py")).strip())


def run_command(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def format_crate_licenses() -> str:
    """Returns each linked crate's SPDX expression, then each distinct licence text once."""
    manifest = ("--locked", "--manifest-path", "bindings/python/Cargo.toml")
    tree = run_command("cargo", "tree", *manifest, "-e", "normal,no-proc-macro", "--prefix", "none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(run_command("cargo", "metadata", *manifest, "--format-version", "1"))
    expressions: list[str] = []
    crates_by_text: dict[str, list[str]] = {}
    for package in metadata["packages"]:
        crate = f"{package['name']} v{package['version']}"
        if crate not in linked or package["source"] is None:
            continue
        expressions.append(f"{crate}: {package['license']}")
        for path in sorted(Path(package["manifest_path"]).parent.iterdir()):
            if path.is_file() and path.name.upper().startswith(LICENSE_FILE_PREFIXES):
                text = path.read_text(encoding="utf-8", errors="replace")
                crates_by_text.setdefault(text, []).append(crate)
    sections = {"Rust crates": "\n".join(expressions)}
    sections |= {
        f"{index}. {', '.join(crates)}": text
        for index, (text, crates) in enumerate(crates_by_text.items(), 1)
    }
    rule = "=" * 80
    return "".join(f"\n{rule}\n{title}\n{rule}\n\n{text}\n" for title, text in sections.items())


def write_embedded_licenses() -> None:
    guest_licenses = (find_guest() / "LICENSES.txt").read_text(encoding="utf-8")
    OUTPUT_PATH.write_text(guest_licenses + format_crate_licenses(), encoding="utf-8")


if __name__ == "__main__":
    write_embedded_licenses()
