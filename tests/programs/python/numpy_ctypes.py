# termination: exited 1
# contains: ctypes.c_void_p
# verdict: unsupported
import numpy as np

np.ctypeslib.as_ctypes(np.arange(3))
