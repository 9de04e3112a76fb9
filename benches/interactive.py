"""Times `gradebox test` on an exchange with an interactor, and on a pair that is deadlocked.

Usage: python benches/interactive.py GRADEBOX

Each figure is the best of three runs of the whole command. The run with no messages shows the
cost of start-up and compilation.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MESSAGE_COUNT = 100_000

PROGRAMS = {
    "interactor.py": """import sys
for n in range(int(open(sys.argv[1]).read()) // 2):
    print(n, flush=True)
    if int(input()) != n + 1:
        sys.exit(43)
print(-1, flush=True)
sys.exit(42)
""",
    "candidate.py": """while (n := int(input())) >= 0:
    print(n + 1, flush=True)
""",
    "deadlock.py": "input()\ninput()\n",
    "interactor.cpp": """#include <bits/stdc++.h>
int main(int, char **argv) {
    int messages, reply;
    std::ifstream(argv[1]) >> messages;
    for (int n = 0; n < messages / 2; n++) {
        std::cout << n << std::endl;
        if (!(std::cin >> reply) || reply != n + 1) return 43;
    }
    std::cout << -1 << std::endl;
    return 42;
}
""",
    "candidate.cpp": """#include <bits/stdc++.h>
int main() {
    for (int n; std::cin >> n && n >= 0;) std::cout << n + 1 << std::endl;
}
""",
}


def measure_exchange(gradebox: str, directory: Path, candidate: str, message_count: int) -> str:
    """Returns a line with the verdict and the wall time of `candidate` against its interactor."""
    (directory / "1.in").write_text(str(message_count))
    (directory / "1.ans").write_text("")
    interactor = (directory / "interactor").with_suffix(Path(candidate).suffix)
    command = [gradebox, "test", str(directory / candidate), str(directory), "--json"]
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.run([*command, "--interactor", str(interactor)], capture_output=True)
        seconds.append(time.perf_counter() - start)
    verdict = json.loads(process.stdout)["verdict"]
    return f"{candidate:14} {message_count:7,} messages  {verdict:11} {min(seconds):.3f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for file, source in PROGRAMS.items():
            (directory / file).write_text(source)
        print(measure_exchange(sys.argv[1], directory, "deadlock.py", MESSAGE_COUNT))
        for candidate in ("candidate.py", "candidate.cpp"):
            for message_count in (0, MESSAGE_COUNT):
                print(measure_exchange(sys.argv[1], directory, candidate, message_count))


if __name__ == "__main__":
    main()
