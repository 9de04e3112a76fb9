# termination: exited 1
# verdict: unsupported
# contains: the module sqlite3
import sqlite3
