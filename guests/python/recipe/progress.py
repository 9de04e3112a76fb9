"""Reports the progress of a build: each stage's number, description and elapsed time."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable
from contextlib import suppress

# Cargo's progress bar may occupy the terminal's current line.
ERASE_LINE = "\r\x1b[K"


class Progress:
    """Writes to stderr, and to the controlling terminal if `uses_terminal` is set."""

    def __init__(self) -> None:
        self.name = "python guest"
        self.uses_terminal = False
        self.start_time = time.monotonic()
        self.planned_keys: set[str] = set()
        self.started_count = 0

    def plan_stages(self, keys: Iterable[str]) -> None:
        self.planned_keys.update(keys)

    def start_stage(self, description: str) -> None:
        self.started_count += 1
        self.write_message(f"[{self.started_count}/{len(self.planned_keys)}] {description}")

    def finish_build(self) -> None:
        """Writes nothing if every stage was cached."""
        if self.started_count:
            self.write_message("finished")

    def write_message(self, message: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.start_time), 60)
        line = f"{self.name} {minutes:2}:{seconds:02} {message}"
        print(line, file=sys.stderr, flush=True)
        if self.uses_terminal:
            # Opening the device fails in a process that has no controlling terminal, as in CI.
            with suppress(OSError), open("/dev/tty", "w", encoding="utf-8") as terminal:
                print(ERASE_LINE + line, file=terminal)


PROGRESS = Progress()
