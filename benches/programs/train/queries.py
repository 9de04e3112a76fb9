# input: pairs 200000 1 3000
import sys
from collections import defaultdict

sys.stdin.readline()
totals, present, recent = defaultdict(int), set(), []
for line in sys.stdin:
    a, b = line.rstrip().split(" ")
    x = int(a)
    totals[x] += int(b)
    if x in present:
        present.discard(x)
    else:
        present.add(x)
    recent.insert(0, x)
    if len(recent) > 20:
        recent.remove(min(recent))
    if b.isdigit() and x in recent[1:] and isinstance(x, int):
        sys.stdout.write(line)
    sys.stdout.write(str(totals[x] + recent.index(min(recent))) + "\n")
