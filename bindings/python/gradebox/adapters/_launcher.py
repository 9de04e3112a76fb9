"""The `python` command of Inspect's sandbox. This file's text runs as a cell, not on the host."""


def _run_python(args: list[str], stdin_path: str, cwd: str, variables: dict[str, str]) -> None:
    import atexit
    import gc
    import io
    import os
    import runpy
    import sys
    import threading
    from types import TracebackType

    namespace = globals()
    del namespace["_run_python"]
    with open(stdin_path, "rb") as stdin:
        os.dup2(stdin.fileno(), 0)
    os.remove(stdin_path)
    os.chdir(cwd)
    os.environ.update(variables)

    def print_error(
        kind: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        while traceback and traceback.tb_frame.f_code.co_filename.endswith(
            ("<cell 1>", "runpy.py")
        ):
            traceback = traceback.tb_next
        sys.__excepthook__(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = print_error
    target, *rest = args
    sys.path[0] = os.getcwd()
    try:
        if target == "-m":
            sys.argv[:] = rest
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
            return
        source: str | bytes
        if target == "-c":
            file_name, source, rest = "<string>", rest[0], rest[1:]
        elif target == "-":
            file_name, source = "<stdin>", sys.stdin.buffer.read()
        else:
            file_name = namespace["__file__"] = os.path.abspath(target)
            sys.path[0] = os.path.dirname(file_name)
            with open(file_name, "rb") as script:
                source = script.read()
        sys.argv[:] = [target, *rest]
        namespace["__doc__"] = None
        exec(compile(source, file_name, "exec"), namespace)
    finally:
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        for file in gc.get_objects():
            if isinstance(file, io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
                try:
                    file.flush()
                except (OSError, ValueError):
                    pass
