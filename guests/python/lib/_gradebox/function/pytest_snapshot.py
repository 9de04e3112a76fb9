"""Keeps a configured pytest session in the snapshot, where only a test runner sees it.

Importing and configuring pytest takes far longer than a small test file. Its modules are held
outside `sys.modules`, so an ordinary program starts with none of them imported.
"""

import atexit
import importlib
import sys
import threading
from types import ModuleType

import _guard

from .libraries import FRAMEWORK_PACKAGES

PRELOADED = """
    _strptime asyncio glob pathlib pickle shutil tempfile unittest._log unittest.async_case
    unittest.mock _gradebox.function.pytest_session _gradebox.function.shared.repository
""".split()

_hidden_modules: dict[str, ModuleType] = {}
# Each module that stays visible, with the name of its attribute for a hidden submodule.
_hidden_attributes: list[tuple[ModuleType, str, ModuleType]] = []


def preload() -> None:
    visible_names = set(sys.modules)
    exit_callbacks = list(threading._threading_atexits)  # type: ignore[attr-defined]
    for name in PRELOADED:
        importlib.import_module(name)
    sys.modules["_gradebox.function.pytest_session"].SESSION.warm_up_caches()
    watch_library()
    for name in [name for name in sys.modules if name not in visible_names]:
        module = _hidden_modules[name] = sys.modules.pop(name)
        parent_name, _, attribute = name.rpartition(".")
        if parent_name in visible_names and vars(sys.modules[parent_name]).pop(attribute, None):
            _hidden_attributes.append((sys.modules[parent_name], attribute, module))
    # A runner exits without them, and an ordinary program must not pay for them.
    atexit._clear()
    threading._threading_atexits[:] = exit_callbacks  # type: ignore[attr-defined]


def restore_modules() -> None:
    """Must precede any import of a hidden module, which would otherwise exist twice."""
    sys.modules.update(_hidden_modules)
    for parent, attribute, module in _hidden_attributes:
        setattr(parent, attribute, module)


def watch_library() -> None:
    """Marks every namespace for shared isolation. Doing so in each run would write to many pages."""

    def is_framework(name: object) -> bool:
        is_mock = name == "unittest.mock"
        return str(name).partition(".")[0] in FRAMEWORK_PACKAGES and not is_mock

    _guard.watch(sys.modules, False)
    for name, module in sys.modules.items():
        if isinstance(module, ModuleType) and name != "__main__":
            _guard.watch(module, is_framework(name))
    pending: list[type] = [object]
    seen = set()
    while pending:
        if id(cls := pending.pop()) not in seen:
            seen.add(id(cls))
            _guard.watch(cls, is_framework(cls.__module__))
            pending += type.__subclasses__(cls)
