# stdout: "done\n"
# contains: first
# contains: bytes left out
# contains: last
import sys

print("first", "x" * (80 << 20), "last", file=sys.stderr)
print("done")
