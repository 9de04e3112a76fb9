"""Imports numpy before the snapshot of the guest that has it."""

import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

# numpy imports these on first use, and `unique` and `median` use `ma`.
PRELOADED = "char fft lib.stride_tricks ma polynomial random rec strings testing".split()
RANDOM_MODULE = "numpy.random"


class DeferredRandomLoader(Loader):
    """Hides numpy.random until a program imports it, and then seeds it."""

    def __init__(self) -> None:
        names = [name for name in sys.modules if f"{name}.".startswith(f"{RANDOM_MODULE}.")]
        self.modules = {name: sys.modules.pop(name) for name in names}
        self.spec = self.modules[RANDOM_MODULE].__spec__
        delattr(sys.modules["numpy"], "random")

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name == RANDOM_MODULE else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.modules[RANDOM_MODULE]

    def exec_module(self, module: ModuleType) -> None:
        module.__spec__ = self.spec
        sys.modules.update(self.modules)
        sys.meta_path.remove(self)
        module.seed()


def warm_up_caches() -> None:
    """Fills numpy's loop-dispatch caches, and triggers the imports that printing needs."""
    np = sys.modules["numpy"]
    for dtype in int, float:
        row = np.arange(1, 9, dtype=dtype)
        square = np.array([row] * 8)
        results = [row + row, row - 1, row * 2, row / 2, row // 2, row % 2, row**2, square @ square]
        results += [row == row, row < 2, row.cumsum(), np.sort(row), np.unique(row), np.sqrt(row)]
        results += [row.sum(), row.min(), row.max(), row.mean(), np.allclose(row, row)]
        str(results), str(square)


def preload_numpy() -> None:
    for name in PRELOADED:
        importlib.import_module(f"numpy.{name}")
    warm_up_caches()
    sys.meta_path.insert(0, DeferredRandomLoader())
