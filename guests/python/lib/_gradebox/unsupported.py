"""Detects a program that failed because the sandbox is missing a feature that Linux has."""

import errno
import re
import sys
from collections.abc import Iterator
from opcode import opmap
from types import ModuleType

import _harness

from . import causes, packages

LIBRARY_DIRECTORY = "/usr/lib/python3.13/"
LIBRARY_PREFIXES = (LIBRARY_DIRECTORY, "/usr/local/lib/python3.13/", "<frozen ")
# An exception that starts at one of these came from `raise`, or from a generator's `throw`.
RAISING_OPCODES = frozenset(opmap[name] for name in ("RAISE_VARARGS", "POP_TOP", "RESUME"))
# The import names of packages that online judges, data sets' harnesses or a scientific install
# commonly provide. Any other missing module is an error in the program.
KNOWN_PACKAGES = frozenset(
    """
    Crypto Cryptodome Cython IPython Levenshtein OpenSSL PIL acl_cpp aiohttp atcoder attr attrs
    bitarray bitstring boto3 bs4 cachetools chardet click colorama cryptography cv2 cvxpy cython
    dask dateutil django docx fastapi faker flask fuzzywuzzy galois gensim geopandas gmpy2 h5py
    httpx hypothesis igraph inflect jax jinja2 joblib jsonschema keras lightgbm llvmlite lxml
    markdown matplotlib mock more_itertools mpmath natsort networkx nltk num2words numba numexpr
    numpy openpyxl ortools packaging pandas pkg_resources plotly polars psutil pulp pyarrow
    pydantic pygame pyparsing pytest pytz regex requests rich scipy seaborn setuptools shapely six
    skimage sklearn sortedcollections sortedcontainers spacy sqlalchemy statsmodels sympy tabulate
    tensorflow toml toolz torch torchvision tqdm transformers typing_extensions tzdata unidecode
    urllib3 xgboost xlrd yaml z3
    """.split()
)
# Standard modules that do not exist on Linux either.
NON_LINUX_MODULES = frozenset("_overlapped _scproxy _winapi _wmi msvcrt nt winreg winsound".split())
NUMPY = "the package numpy"
PROCESSES = "another process"
NETWORK = "sockets"
# An OSError from inside one of these library files means that the sandbox refused the operation.
FACILITIES = {
    "subprocess.py": f"{PROCESSES} (subprocess)",
    "multiprocessing/": f"{PROCESSES} (multiprocessing)",
    "concurrent/futures/process.py": f"{PROCESSES} (multiprocessing)",
    "socket.py": NETWORK,
}
# The attributes that these modules have on Linux but not in the sandbox.
MISSING_NAMES = {
    "ctypes": """
        ARRAY ArgumentError BigEndianStructure CDLL CFUNCTYPE LittleEndianStructure POINTER PyDLL
        Structure Union addressof alignment byref c_char c_char_p c_longdouble c_void_p c_wchar
        c_wchar_p cast cdll create_string_buffer create_unicode_buffer memmove memset pointer
        pythonapi string_at
    """,
    "hashlib": "pbkdf2_hmac scrypt",
    "os": """
        chown chroot ctermid eventfd execl execle execlp execlpe execv execve execvp execvpe fchmod
        fchown fork forkpty get_terminal_size getgroups getloadavg getlogin getpgid getpgrp
        getpriority getrandom getsid getxattr killpg lchown listxattr lockf memfd_create mkfifo
        mknod nice openpty pipe pipe2 popen posix_spawn posix_spawnp preadv pwritev readv
        register_at_fork sched_setaffinity sched_yield sendfile setgid setpgid setpgrp setpriority
        setsid setuid setxattr spawnl spawnlp spawnv spawnvp statvfs sync system ttyname wait wait3
        wait4 waitid waitpid WEXITSTATUS WIFEXITED WIFSIGNALED WNOHANG WTERMSIG
    """,
    "select": "epoll",
    "signal": "pidfd_send_signal sigtimedwait sigwait sigwaitinfo SIGRTMAX SIGRTMIN",
    "socket": """
        AF_UNIX getaddrinfo gethostbyaddr gethostbyname gethostbyname_ex gethostname getnameinfo
        getprotobyname getservbyname getservbyport
    """,
    "time": "clock_settime pthread_getcpuclockid tzset",
}
# The message of `mock.patch` for a missing target.
PATCH_TARGET = re.compile(r"<module '(\w+)'.*> does not have the attribute '(\w+)'")


def find_facility(error: BaseException) -> str | None:
    """Returns the first of FACILITIES that the traceback of `error` passes through."""
    traceback = error.__traceback__
    while traceback is not None:
        path = traceback.tb_frame.f_code.co_filename
        for prefix, name in FACILITIES.items():
            if path.startswith(LIBRARY_DIRECTORY + prefix):
                return name
        traceback = traceback.tb_next
    return None


def describe_missing_module(name: str) -> str | None:
    if packages.is_native_extension(name):
        return f"the native extension {name}"
    package = name.partition(".")[0]
    if name.startswith(("numpy.f2py", "numpy.distutils")):
        return f"the module {name}"
    # The package is installed, so the requested submodule does not exist on Linux either.
    if package in sys.modules:
        return None
    if package in KNOWN_PACKAGES:
        return f"the package {package}"
    if package in sys.stdlib_module_names and package not in NON_LINUX_MODULES:
        return f"the module {package.lstrip('_')}"
    return None


def is_raised_by_program(error: BaseException) -> bool:
    """Whether the program constructed `error` itself, so that no operation of the guest failed."""
    traceback = error.__traceback__
    if traceback is None:
        return True
    while traceback.tb_next is not None:
        traceback = traceback.tb_next
    code = traceback.tb_frame.f_code
    if code.co_filename.startswith(LIBRARY_PREFIXES):
        return False
    offset = traceback.tb_lasti
    return not 0 <= offset < len(code.co_code) or code.co_code[offset] in RAISING_OPCODES


def describe_missing_feature(error: BaseException) -> str | None:
    """Returns the missing feature that `error` indicates, ignoring its chained exceptions."""
    match error:
        case ModuleNotFoundError(name=str(name)) if feature := describe_missing_module(name):
            return find_facility(error) or feature
        case (
            AttributeError(obj=ModuleType(__name__=module), name=str(name))
            | ImportError(name=str(module), name_from=str(name))
        ) if name in MISSING_NAMES.get(module.lstrip("_"), "").split():
            return find_facility(error) or f"{module.lstrip('_')}.{name}"
        case AttributeError(args=[str(message)]) if match := PATCH_TARGET.fullmatch(message):
            module, name = match.groups()
            return f"{module}.{name}" if name in MISSING_NAMES.get(module, "").split() else None
        case NameError(name=str(name)) if name in MISSING_NAMES["ctypes"].split():
            # After `from ctypes import *`.
            return f"ctypes.{name}" if "ctypes" in sys.modules else None
        case ImportError(args=["ctypes is not available."]):
            return "the module ctypes"
        case AttributeError(obj=owner) if type(owner).__name__ in ("_ctypes", "_missing_ctypes"):
            return "the module ctypes"
        case OSError(errno=errno.ENOTSUP | errno.ENOSYS):
            return find_facility(error) or "a system call that the sandbox lacks"
        case OSError() | NotImplementedError() | ImportError():
            return find_facility(error)
        case OverflowError(args=[str(message)]) if "a 32-bit C" in message:
            return "a number that needs a 64-bit size"
        case KeyError() if type(error).__name__ == "ZoneInfoNotFoundError":
            return "the time zone database"
    return None


def walk_exception_chain(error: BaseException) -> Iterator[BaseException]:
    """Yields `error` and every exception that is chained to it or grouped in it."""
    pending: list[BaseException | None] = [error]
    seen = set()
    while pending:
        current = pending.pop()
        if current is not None and id(current) not in seen:
            seen.add(id(current))
            yield current
            pending += [current.__cause__, current.__context__]
            if isinstance(current, BaseExceptionGroup):
                pending += current.exceptions


def find_missing_feature(error: BaseException) -> str | None:
    """Returns the missing feature that caused `error` or an exception chained to it."""
    for current in walk_exception_chain(error):
        if (feature := describe_missing_feature(current)) and not is_raised_by_program(current):
            return feature
    return None


def report_unsupported(error: BaseException) -> bool:
    """Reports the missing feature that caused `error` to the host. Returns whether there is one."""
    if feature := find_missing_feature(error):
        code = causes.NEEDS_VARIANT if feature == NUMPY else causes.MISSING_FEATURE
        _harness.write_cause(code + feature)
    return bool(feature)


def request_numpy() -> None:
    """Makes the host start the job again in the interpreter that has numpy linked in."""
    if "numpy._core._multiarray_umath" not in sys.builtin_module_names:
        _harness.write_cause(causes.NEEDS_VARIANT + NUMPY)
