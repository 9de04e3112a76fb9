"""Import hooks that patch the modules that are too large for the snapshot."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourcelessFileLoader
from time import monotonic
from types import ModuleType
from typing import Any

from . import approximations, scheduler


def adapt_event_loop(module: Any) -> None:
    """Makes the event loop block and wake through the scheduler, since there is no self-pipe."""

    class Selector(module.selectors.SelectSelector):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.is_woken = False
            self.waiters: list[scheduler.Thread] = []

        def select(self, timeout: float | None = None) -> Any:
            if self.get_map():
                return super().select(timeout)
            if not self.is_woken and timeout != 0:
                duration = scheduler.FOREVER if timeout is None else timeout
                scheduler.wait_in_queue(self.waiters, monotonic() + duration)
            self.is_woken = False
            return []

    def make_self_pipe(loop: Any) -> None:
        loop._selector = Selector()

    def write_to_self(loop: Any) -> None:
        if loop._selector is not None:
            loop._selector.is_woken = True
            for thread in loop._selector.waiters:
                scheduler.wake_thread(thread)

    loop_type = module.BaseSelectorEventLoop
    loop_type._make_self_pipe = make_self_pipe
    loop_type._close_self_pipe = lambda loop: None
    loop_type._write_to_self = write_to_self


def adapt_signal_handlers(module: Any) -> None:
    """Notifies the event loop of a signal from a handler, instead of a wake-up descriptor."""
    signal, asyncio = module.signal, sys.modules["asyncio"]

    def add_signal_handler(loop: Any, signal_number: int, callback: Any, *args: object) -> None:
        loop._check_signal(signal_number)
        loop._signal_handlers[signal_number] = asyncio.events.Handle(callback, args, loop, None)
        signal.signal(
            signal_number, lambda signal_number, frame: loop._handle_signal(signal_number)
        )

    module._UnixSelectorEventLoop.add_signal_handler = add_signal_handler


ADAPTERS: dict[str, Callable[[Any], None]] = {
    "asyncio.selector_events": adapt_event_loop,
    "asyncio.unix_events": adapt_signal_handlers,
    "subprocess": approximations.adapt_subprocess,
}
# On Linux these import a native module that the guest does not have, so they see sys.platform
# "wasi".
WASI_MODULES = {"subprocess"}


class AdaptingLoader(SourcelessFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.name in WASI_MODULES:
            platform, sys.platform = sys.platform, "wasi"
            try:
                super().exec_module(module)
            finally:
                sys.platform = platform
        else:
            super().exec_module(module)
        ADAPTERS[self.name](module)


class AdaptingFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in ADAPTERS else None
        if spec and spec.origin and isinstance(spec.loader, SourcelessFileLoader):
            spec.loader = AdaptingLoader(name, spec.origin)
        return spec


def install_patches() -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), AdaptingFinder)
