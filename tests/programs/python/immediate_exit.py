# termination: exited 4
# stdout: "flushed\n"
import atexit
import os

atexit.register(print, "handler", flush=True)
print("flushed", flush=True)
print("lost")
os._exit(4)
