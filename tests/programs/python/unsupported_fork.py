# termination: exited 1
# verdict: unsupported
# contains: os.fork
from os import fork
