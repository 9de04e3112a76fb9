"""Looks a name up in the candidate's globals."""

from typing import Any


class MissingEntryPoint(BaseException):
    """Derives from BaseException, so that a test cannot mistake it for an expected exception."""


class CandidateGlobals:
    def __init__(self, names: dict[str, Any], entry_point: str) -> None:
        self.names = names
        self.entry_point = entry_point
        self.solution: object = None

    def get_value(self, name: str) -> Any:
        """Returns the global `name`. For the entry point, a method of `Solution` comes first."""
        cls = self.names.get("Solution")
        if name == self.entry_point and isinstance(cls, type) and hasattr(cls, name):
            if self.solution is None:
                self.solution = cls()
            return getattr(self.solution, name)
        if name in self.names:
            return self.names[name]
        error = MissingEntryPoint if name == self.entry_point else NameError
        raise error(f"name {name!r} is not defined")
