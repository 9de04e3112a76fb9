# termination: exited 1
# verdict: unsupported
# contains: (subprocess)
import subprocess

subprocess.run(["true"])
