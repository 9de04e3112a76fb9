"""Adds the parts of the standard library that Linux has and WASI does not."""

from . import approximations, import_hooks, signals, system, threads


def install_patches() -> None:
    """Must run before anything imports `threading` or `signal`."""
    system.install_patches()
    approximations.install_patches()
    threads.install_patches()
    signals.install_patches()
    import_hooks.install_patches()
