"""Writes a program's lines, calls, returns, exceptions and changed variables as they happen.

Recording a line costs hundreds of times what running it does. So only the first `PERIOD` lines are
recorded, and the rest are counted. The host reads the count, and runs the program again,
with recording resumed shortly before its end. Nothing is buffered, so a crash loses nothing.
"""

import ast
import builtins
from collections.abc import Callable
from inspect import CO_OPTIMIZED, CO_VARARGS, CO_VARKEYWORDS
from opcode import opmap
from os import O_WRONLY, _exit, write
from os import open as open_descriptor
from sys import _getframe, getrecursionlimit, monitoring, setrecursionlimit
from tokenize import open as open_source
from types import CodeType, FrameType
from typing import Any

from _harness import create_line_counter

from . import locations
from .values import format_value

globals()["__builtins__"] = dict(vars(builtins))

DEVICE_DIRECTORY = "/dev/gradebox"
TOOL_ID = 3
# The line count is reported at each multiple of this.
PERIOD = 100
# The frames of the mode's `main` and of a callback, and one spare frame that a callback needs.
EXTRA_FRAMES = 3
RECURSION_HEADROOM = 200
MAX_SOURCE_WIDTH = 120
MAX_INDENT = 8
MAX_SHOWN_VALUES = 6
EVENTS = monitoring.events
ITERATION_OPCODES = {
    opmap[name] for name in ("FOR_ITER", "END_FOR", "SEND", "END_SEND", "CLEANUP_THROW")
}


def format_bindings(values: dict[str, str]) -> str:
    return ", ".join([f"{name}={text}" for name, text in values.items()][:MAX_SHOWN_VALUES])


def is_recorded(code: CodeType, path: str) -> bool:
    return code.co_filename == path and code.co_name not in ("<genexpr>", "<lambda>")


class Tracer:
    def __init__(self, path: str) -> None:
        self.path = path
        self.trace_fd = open_descriptor(f"{DEVICE_DIRECTORY}/trace", O_WRONLY)
        self.progress_fd = open_descriptor(f"{DEVICE_DIRECTORY}/trace-progress", O_WRONLY)
        with open(f"{DEVICE_DIRECTORY}/trace-reached", "rb") as file:
            # The last period count that the previous run reported, or 0 in the first run, and
            # whether that run reached its time limit.
            self.previous_period_count, self.is_truncated = map(int, file.read().split())
        with open_source(path) as source:
            self.lines = source.read().split("\n")
        with open(path, "rb") as file:
            self.statements = locations.index_statements(file.read())
        self.period_count = 0
        self.remaining_lines = PERIOD
        self.count_line = create_line_counter(self.filter_code, PERIOD, self.on_period_end)
        self.is_recording = False
        # For each running frame, by id: the locations of its line, and their previous values.
        self.frames: dict[int, tuple[list[ast.expr], dict[str, str]]] = {}
        # The ids of the frame whose line was written last, and of the propagating exception.
        self.last_frame_id = 0
        self.exception_id = 0

    def set_recording(self, is_recording: bool) -> None:
        if is_recording == self.is_recording:
            return
        self.is_recording = is_recording
        self.frames.clear()
        self.last_frame_id = 0
        handlers: dict[int, Callable[..., object]] = {EVENTS.LINE: self.count_line}
        if is_recording:
            handlers = {
                EVENTS.LINE: self.wrap_handler(self.on_line),
                EVENTS.PY_START: self.wrap_handler(self.on_call),
                EVENTS.PY_RETURN: self.wrap_handler(self.on_return),
                EVENTS.PY_YIELD: self.wrap_handler(self.on_yield),
                EVENTS.RAISE: self.wrap_handler(self.on_raise, can_disable=False),
                EVENTS.PY_UNWIND: self.wrap_handler(self.on_unwind, can_disable=False),
            }
        else:
            write(self.trace_fd, "\n…".encode())
        for event, handler in handlers.items():
            monitoring.register_callback(TOOL_ID, event, handler)
        monitoring.set_events(TOOL_ID, sum(handlers))

    def wrap_handler(self, handler: Callable[..., None], can_disable: bool = True) -> Any:
        """Wraps `handler` in a callback with spare recursion depth that suppresses its errors."""
        path, ignored_result = self.path, monitoring.DISABLE if can_disable else None

        def callback(code: CodeType, *details: object) -> object:
            limit = getrecursionlimit()
            # If the limit could not be restored afterwards, the program itself has overflowed.
            try:
                setrecursionlimit(limit)
            except RecursionError:
                if can_disable:
                    raise RecursionError("maximum recursion depth exceeded") from None
                return None
            if not is_recorded(code, path):
                return ignored_result
            setrecursionlimit(min(limit + RECURSION_HEADROOM, 2**31 - 1))
            try:
                handler(_getframe(1), *details)
            except Exception:
                pass
            setrecursionlimit(limit)
            return None

        return callback

    def filter_code(self, code: CodeType) -> object:
        return None if is_recorded(code, self.path) else monitoring.DISABLE

    def on_period_end(self) -> None:
        self.remaining_lines = PERIOD
        self.period_count += 1
        if not self.previous_period_count:
            write(self.progress_fd, self.period_count.to_bytes(8, "little"))
        elif self.is_truncated and self.period_count > self.previous_period_count:
            _exit(0)
        self.set_recording(0 < self.previous_period_count <= self.period_count + 1)

    def write_line(self, text: str, line: int | str = "") -> None:
        indent = "  " * min(max(len(self.frames) - 1, 0), MAX_INDENT)
        write(self.trace_fd, f"\n{line:>4} {indent}{text}".encode(errors="backslashreplace"))
        self.last_frame_id = 0

    def write_changes(self, frame: FrameType) -> None:
        mentioned, previous = self.frames.get(id(frame), ([], {}))
        current = locations.read_locations(frame, mentioned)
        changed = {name: text for name, text in current.items() if previous.get(name) != text}
        # `best[3]=7` is more informative than the whole of `best`.
        for name in list(changed):
            if any(other.startswith((f"{name}[", f"{name}.")) for other in changed):
                del changed[name]
        self.frames[id(frame)] = ([], {})
        if changed and self.last_frame_id == id(frame):
            write(
                self.trace_fd, f"  # {format_bindings(changed)}".encode(errors="backslashreplace")
            )
        elif changed:
            self.write_line(f"# {format_bindings(changed)}")

    def on_line(self, frame: FrameType, line: int) -> None:
        self.exception_id = 0
        self.write_changes(frame)
        self.remaining_lines -= 1
        if not self.remaining_lines:
            self.on_period_end()
        if not self.is_recording or not 0 < line <= len(self.lines):
            return
        statement = self.statements.get(line)
        mentioned = locations.find_locations(statement) if statement else []
        self.frames[id(frame)] = (mentioned, locations.read_locations(frame, mentioned))
        text = self.lines[line - 1].strip()
        self.write_line(
            text if len(text) <= MAX_SOURCE_WIDTH else f"{text[:MAX_SOURCE_WIDTH]}…", line
        )
        self.last_frame_id = id(frame)

    def on_call(self, frame: FrameType, offset: int) -> None:
        code = frame.f_code
        self.frames[id(frame)] = ([], {})
        if code.co_flags & CO_OPTIMIZED:
            count = code.co_argcount + code.co_kwonlyargcount
            count += (code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)).bit_count()
            names = [name for name in code.co_varnames[:count] if name != "self"]
            arguments = {
                name: format_value(frame.f_locals[name]) for name in names[:MAX_SHOWN_VALUES]
            }
            self.write_line(f"-> {code.co_qualname}({format_bindings(arguments)})")

    def write_exit(self, frame: FrameType, verb: str, value: object) -> None:
        self.write_changes(frame)
        if frame.f_code.co_flags & CO_OPTIMIZED:
            self.write_line(f"<- {frame.f_code.co_name} {verb} {format_value(value)}")
        del self.frames[id(frame)]

    def on_return(self, frame: FrameType, offset: int, value: object) -> None:
        self.write_exit(frame, "returns", value)

    def on_yield(self, frame: FrameType, offset: int, value: object) -> None:
        self.write_exit(frame, "yields", value)

    def on_raise(self, frame: FrameType, offset: int, error: BaseException) -> None:
        # These only end a generator, a loop or an `await`.
        is_control_flow = type(error) is GeneratorExit or (
            type(error) is StopIteration and frame.f_code.co_code[offset] in ITERATION_OPCODES
        )
        if id(error) != self.exception_id and not is_control_flow:
            self.exception_id = id(error)
            mentioned, _ = self.frames.get(id(frame), ([], {}))
            values = format_bindings(locations.read_locations(frame, mentioned))
            self.write_line(f"!! {format_value(error)}{values and f'  # with {values}'}")
            self.frames[id(frame)] = ([], {})

    def on_unwind(self, frame: FrameType, offset: int, error: BaseException) -> None:
        self.frames.pop(id(frame), None)


def start_tracing(code: CodeType) -> None:
    """Starts to record the execution of the source file of `code`."""
    monitoring.use_tool_id(TOOL_ID, "gradebox trace")
    Tracer(code.co_filename).set_recording(is_recording=True)
