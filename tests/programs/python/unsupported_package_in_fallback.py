# termination: exited 1
# verdict: unsupported
# contains: the package numba
try:
    import numba
except ImportError:
    raise RuntimeError("needs a compiler")
