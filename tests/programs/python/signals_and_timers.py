# stdout: "[Errno SIGALRM] search\n[Errno SIGALRM] <lambda>\n0 7\ngot it\ninterrupted\n"
import os
import signal
import time


def raise_timeout(number, frame):
    raise TimeoutError(signal.Signals(number).name, frame.f_code.co_name)


def search():
    count = 0
    while True:
        count += 1


signal.signal(signal.SIGALRM, raise_timeout)
for wait in search, lambda: time.sleep(9):
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    try:
        wait()
    except TimeoutError as error:
        print(error)
print(signal.alarm(7), signal.alarm(0))
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGUSR1, lambda *_: print("got it"))
os.kill(os.getpid(), signal.SIGUSR1)
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted")
