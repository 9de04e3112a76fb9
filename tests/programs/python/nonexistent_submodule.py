# termination: exited 1
# verdict: runtime_error
# contains: No module named
import collections.heap
