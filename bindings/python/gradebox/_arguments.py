"""Shared argument types and their validation."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict, TypeVar

from . import _native

T = TypeVar("T")


class InterpreterOptions(TypedDict, total=False):
    """A time is seconds or a string such as "500ms". A size is bytes or such as "256MiB"."""

    time_limit: float | str | None
    memory_limit: int | str | None
    output_limit: int | str | None
    wall_limit: float | str | None
    seed: int | None
    packages: _native.Packages | str | PathLike[str] | None


class RunOptions(InterpreterOptions, total=False):
    """The options of one run."""

    trace: bool | None


class GradeOptions(RunOptions, total=False):
    """The flags of `gradebox grade`. Each overrides a problem's own field."""

    sample_time_limit: float | str | None
    compare: Literal["tokens", "lines", "trimmed", "exact", "published"] | None
    case_sensitive: bool | None
    ignore_case: bool | None
    tolerance: float | None
    isolation: Literal["separate", "shared"] | None
    all_tests: bool | None
    keep_going: bool | None
    tests: Sequence[Literal["public", "private", "generated"]] | None
    stated_limits: bool | None


def create_type_error(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def check_type(name: str, value: object, expected_type: type[T]) -> T:
    """Returns `value`, or raises `TypeError` unless it is an `expected_type`. A bool is no int."""
    if not isinstance(value, expected_type) or (expected_type is int and isinstance(value, bool)):
        raise create_type_error(
            name, f"{'an' if expected_type is int else 'a'} {expected_type.__name__}", value
        )
    return value


def check_choice(name: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 1 <= check_type("jobs", jobs, int) <= _native.MAX_JOBS:
        raise ValueError(f"jobs must be from 1 to {_native.MAX_JOBS}, not {jobs}")


def check_list(name: str, values: Iterable[T]) -> list[T]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise create_type_error(name, "a list", values)
    return list(values)


def parse_run_options(options: Mapping[str, object], known: type = RunOptions) -> _native.Options:
    for name in options:
        if name not in known.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    return _native.Options(dict(options))


def resolve_packages(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `options` with a `packages` path loaded, so that they can be stored or pickled."""
    packages = options.get("packages")
    if packages is not None and not isinstance(packages, _native.Packages):
        return {**options, "packages": _native.Packages(packages)}
    return dict(options)


def to_json(name: str, value: object) -> str:
    """Serialises `value`, which may hold numpy or datetime values. Errors start with `name`."""
    try:
        return json.dumps(value, default=_convert_to_json_value)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name}: {error}") from None


def _convert_to_json_value(value: Any) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        return value.decode()
    for method_name in ("tolist", "isoformat"):
        if hasattr(value, method_name):
            return getattr(value, method_name)()
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")
