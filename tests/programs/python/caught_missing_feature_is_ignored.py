# termination: exited 1
# verdict: runtime_error
# contains: ZeroDivisionError
try:
    import scipy
except ImportError:
    pass
1 / 0
