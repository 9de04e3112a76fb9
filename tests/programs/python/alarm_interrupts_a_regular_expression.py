# stdout: "interrupted\n"
import re
import signal


def raise_timeout(number, frame):
    raise TimeoutError


signal.signal(signal.SIGALRM, raise_timeout)
signal.setitimer(signal.ITIMER_REAL, 0.02)
try:
    re.match(r"(a+)+$", "a" * 60 + "b")
except TimeoutError:
    print("interrupted")
