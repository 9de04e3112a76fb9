"""Builds the evidence for a failure: the call, the expected value and the actual value.

Test code runs unmodified. Only after a failure is its assert parsed, and the operands of the
comparison are evaluated again, if that has no side effect and does not need the candidate.
"""

import ast
import sys
from types import FrameType
from typing import Any

from .descriptors import get_frame_code
from .formatting import describe_difference, format_arguments, format_value
from .plan import TESTS_FILE
from .report import Evidence

# The source of each part of the test, by filename.
SOURCES: dict[str, str] = {}
# `[label, keywords, arguments or their text]`, followed by the result once the call has returned.
# Every call creates one, and a list is the cheapest to create.
type Call = list[Any]
RESULT_INDEX = 3
UNKNOWN = object()


class CandidateAccessError(BaseException):
    """An expression that is evaluated again for evidence needs the candidate."""


def get_test_source() -> str:
    return SOURCES.get(TESTS_FILE, "")


def format_call_arguments(args: tuple[Any, ...], keywords: tuple[str, ...]) -> str:
    labels = [""] * (len(args) - len(keywords)) + [f"{name}=" for name in keywords]
    return format_arguments(zip(labels, args, strict=True))


def format_call(call: Call | None) -> str:
    if not call:
        return ""
    label, keywords, args = call[:RESULT_INDEX]
    return f"{label}({args if type(args) is str else format_call_arguments(args, keywords)})"


def describe_exception(error: BaseException) -> str:
    parts = [
        part[:200] if type(part) is str else format_value(part, 200) for part in error.args[:3]
    ]
    return f"{type(error).__name__}: {', '.join(parts)}" if parts else type(error).__name__


class Location:
    """A line of the problem's code that was running."""

    def __init__(self, frame: FrameType, line_number: int) -> None:
        self.frame = frame
        self.line_number = line_number
        self.path = get_frame_code(frame).co_filename
        self.source = SOURCES[self.path]
        self.line = "".join(
            self.source.split("\n", line_number)[line_number - 1 : line_number]
        ).strip()

    def contains_any(self, *words: str) -> bool:
        return any(word in self.line.lower() for word in words)

    def find_assertion(self) -> tuple[ast.expr, str] | None:
        """Returns the condition of the assert at this line, and its source text."""
        try:
            text, statements = self.line, ast.parse(self.line).body
            # It may be the body of a loop or a function on the same line.
            statements = [inner for it in statements for inner in getattr(it, "body", [it])]
            asserts = [it for it in statements if isinstance(it, ast.Assert)]
            assertion = asserts[0] if len(asserts) == 1 else None
        except SyntaxError:
            text, assertion = self.source, None
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Assert) and node.lineno <= self.line_number:
                    assertion = node if self.line_number <= (node.end_lineno or 0) else assertion
        if assertion is None:
            return None
        return assertion.test, ast.get_source_segment(text, assertion.test) or ""

    def evaluate_expression(self, expression: ast.expr) -> Any:
        """Returns UNKNOWN if `expression` needs the candidate or calls a method, which may mutate."""
        for node in ast.walk(expression):
            if isinstance(node, ast.Call) and not isinstance(node.func, ast.Name):
                return UNKNOWN
        try:
            code = compile(ast.Expression(expression), "<assert>", "eval")
            return eval(code, self.frame.f_globals | dict(self.frame.f_locals))
        except (Exception, CandidateAccessError):
            return UNKNOWN


def find_location(error: BaseException) -> Location | None:
    last_entry, entry = None, error.__traceback__
    while entry:
        last_entry = entry if get_frame_code(entry.tb_frame).co_filename in SOURCES else last_entry
        entry = entry.tb_next
    return last_entry and Location(last_entry.tb_frame, last_entry.tb_lineno)


def get_operands(location: Location | None, result: Any) -> tuple[Any, Any, str]:
    """Returns the expected and the actual value at `location`, and the condition's text."""
    if location is None:
        return UNKNOWN, result, ""
    condition, text = location.find_assertion() or (None, "")
    match condition:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            expected, actual = (
                location.evaluate_expression(right),
                location.evaluate_expression(left),
            )
            if expected is UNKNOWN:
                expected, actual = actual, expected
            return expected, result if actual is UNKNOWN else actual, text
    # The usual parameter names in a helper that compares two values.
    candidates = [location.frame.f_locals.get(name, UNKNOWN) for name in ("expected", "exp")]
    return next((value for value in candidates if value is not UNKNOWN), UNKNOWN), result, text


def build_evidence(
    message: str, call: Call | None, expected: Any, actual: Any, text: str
) -> Evidence:
    return Evidence(
        message,
        format_call(call),
        text[:1000] if expected is UNKNOWN else format_value(expected),
        "" if actual is UNKNOWN else format_value(actual),
    )


def explain_interruption(
    message: str, call: Call | None, location: Location | None = None
) -> Evidence:
    """Returns the evidence for a `call` that did not return."""
    frame: FrameType | None = sys._getframe()
    while frame and not location:
        if get_frame_code(frame).co_filename in SOURCES:
            location = Location(frame, frame.f_lineno)
        frame = frame.f_back
    expected, _, text = get_operands(location, UNKNOWN)
    return build_evidence(message, call, expected, UNKNOWN, text)


def explain_separate_failure(error: BaseException, call: Call | None) -> Evidence:
    """Returns the evidence for an `error` that the test code raised under separate isolation."""
    location = find_location(error)
    result = call[RESULT_INDEX] if call and len(call) > RESULT_INDEX else UNKNOWN
    expected, actual, text = get_operands(location, result)
    message = describe_failure(error, location, expected, actual, text)
    return build_evidence(message, call, expected, actual, text)


def explain_shared_failure(error: BaseException, operands: tuple[Any, Any] | None) -> Evidence:
    """The same under shared isolation. `operands` are those of the last check that failed."""
    location = find_location(error)
    condition, text = location and location.find_assertion() or (None, "")
    match condition:
        case ast.Compare(ops=[ast.Eq()]):
            has_operands = True
        case _:
            has_operands = bool(location and not condition and location.contains_any("equal("))
    is_known = has_operands and isinstance(error, AssertionError)
    actual, expected = operands if operands and is_known else (UNKNOWN, UNKNOWN)
    message = describe_failure(error, location, expected, actual, text)
    line = location.line[:1000] if location else ""
    return build_evidence(message, None, expected, actual, text)._replace(input=line)


def describe_failure(
    error: BaseException, location: Location | None, expected: Any, actual: Any, text: str
) -> str:
    if type(error) is AssertionError and text:
        is_known = expected is not UNKNOWN and actual is not UNKNOWN
        message = (
            describe_difference(expected, actual) if is_known else f"failed: assert {text[:200]}"
        )
        return message + describe_exception(error).removeprefix("AssertionError")
    return describe_exception(error) + (f" (in `{location.line[:120]}`)" if location else "")
