# termination: exited 1
# verdict: unsupported
# contains: 64-bit size
from decimal import Decimal

print(Decimal((0, (1,), 10**10)))
