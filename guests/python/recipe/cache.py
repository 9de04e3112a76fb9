"""The build cache: one directory for each stage, named by a hash of the stage's inputs."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .progress import PROGRESS

GUEST_DIRECTORY = Path(__file__).resolve().parent.parent
JOB_COUNT = os.cpu_count() or 1

# The caller's values of these variables would change the output or break the build.
REMOVED_VARIABLE_PREFIXES = ("PYTHON", "CARGO_", "MAKE", "MFLAGS", "CONFIG_SITE", "ZIG_", "LC_")
COMPILER_VARIABLES = {
    *("CC", "CXX", "CPP", "AR", "ARFLAGS", "RANLIB", "OPT", "LIBS"),
    *("CFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"),
}


class BuildError(Exception):
    """A build failure. The message is shown to the user."""


def get_cache_directory() -> Path:
    if configured := os.environ.get("GRADEBOX_CACHE"):
        base = Path(configured)
    elif xdg_cache := os.environ.get("XDG_CACHE_HOME"):
        base = Path(xdg_cache, "gradebox")
    else:
        base = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
        base /= "gradebox"
    base.mkdir(mode=0o700, parents=True, exist_ok=True)
    directory = base.resolve() / "python-guest"
    directory.mkdir(exist_ok=True)
    return directory


def list_files(directory: Path, pattern: str) -> list[Path]:
    return sorted((path for path in directory.glob(pattern) if path.is_file()), key=str)


@dataclass(frozen=True)
class Stage:
    """One step of the build. It runs only when its output directory is requested."""

    name: str
    description: str
    inputs: Sequence[str | Path | Stage]
    build: Callable[[Path], None]

    @property
    def key(self) -> str:
        digest = hashlib.sha256()
        for item in self.inputs:
            if isinstance(item, Path):
                data = os.path.relpath(item.resolve(), GUEST_DIRECTORY).encode() + item.read_bytes()
            else:
                data = (item.key if isinstance(item, Stage) else item).encode()
            digest.update(hashlib.sha256(data).digest())
        return f"{self.name}-{digest.hexdigest()[:16]}"

    @property
    def is_built(self) -> bool:
        return (get_cache_directory() / self.key).is_dir()

    @property
    def dependencies(self) -> list[Stage]:
        return [item for item in self.inputs if isinstance(item, Stage)]

    def list_unbuilt_keys(self) -> set[str]:
        """Returns the keys of the stages that `get_directory` would build."""
        if self.is_built:
            return set()
        return {self.key}.union(*(stage.list_unbuilt_keys() for stage in self.dependencies))

    def get_directory(self) -> Path:
        """Returns the stage's output directory, and builds it first if it is not cached."""
        output = get_cache_directory() / self.key
        if output.is_dir():
            return output
        with open(output.with_suffix(".lock"), "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                PROGRESS.write_message(f"waiting for another build that is {self.description}")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not output.is_dir():
                self._build_into(output)
        return output

    def _build_into(self, output: Path) -> None:
        PROGRESS.plan_stages(self.list_unbuilt_keys())
        for stage in self.dependencies:
            stage.get_directory()
        PROGRESS.start_stage(self.description)
        partial = output.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        self.build(partial)
        partial.rename(output)


def require_programs(*programs: str) -> None:
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        raise BuildError(
            f"install {', '.join(missing)} (Debian: build-essential; macOS: xcode-select "
            "--install), or set GRADEBOX_GUEST to a guest that was built elsewhere"
        )


def run_command(
    command: Sequence[str | Path], cwd: Path, env: Mapping[str, str] | None = None
) -> str:
    """Runs `command` without the caller's build settings, and returns its stdout and stderr."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(REMOVED_VARIABLE_PREFIXES) and name not in COMPILER_VARIABLES
    }
    result = subprocess.run(
        command,
        cwd=cwd,
        env={**inherited, "LC_ALL": "C", "PYTHONDONTWRITEBYTECODE": "1", **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode != 0:
        tail = "\n".join(result.stdout.splitlines()[-40:])
        raise BuildError(f"{Path(command[0]).name} failed in {cwd}:\n{tail}")
    return result.stdout
