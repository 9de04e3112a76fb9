# termination: exited 1
# verdict: runtime_error
# contains: has no attribute
import os

os.read_all()
