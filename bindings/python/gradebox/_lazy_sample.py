"""A sample's row whose program is assembled on access, so that it holds no copy of the prompt."""

from __future__ import annotations

from collections import UserDict
from dataclasses import dataclass
from typing import Any

from . import _native


@dataclass(frozen=True)
class DeferredSolution:
    """The program that `completion` stands for, as an answer to `problem`."""

    problem: _native.Problem
    language: str
    completion: bytes

    def get_attempt(self) -> tuple[_native.Problem, str, bytes, str]:
        return self.problem, self.language, self.completion, "completion"


class LazySample(UserDict[str, Any]):
    """A mapping that returns a `DeferredSolution` value as the bytes of its whole program."""

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        if isinstance(value, DeferredSolution):
            return _native.assemble_source(value.get_attempt())
        return value

    def __repr__(self) -> str:
        return repr(dict(self))

    def __or__(self, other: Any) -> Any:
        return dict(self) | other

    def __ror__(self, other: Any) -> Any:
        return other | dict(self)

    def copy(self) -> LazySample:
        return LazySample(self.data)


def get_deferred_solution(sample: object) -> DeferredSolution | None:
    """Returns the `solution` of `sample` without assembling it, if it is deferred."""
    value = sample.data.get("solution") if isinstance(sample, LazySample) else None
    return value if isinstance(value, DeferredSolution) else None
