# stdout: "[0, 1, 0, 1, 0, 1]\nTrue\n"
import threading
import time

stop, turn, log = False, 0, []


def spin():
    while not stop:
        pass


def alternate(side):
    global turn
    for _ in range(3):
        while turn != side:
            pass
        log.append(side)
        turn = 1 - side


def loop_forever():
    while True:
        pass


spinner = threading.Thread(target=spin)
spinner.start()
time.sleep(0.01)
stop = True
while spinner.is_alive():
    pass
other = threading.Thread(target=alternate, args=(1,))
other.start()
alternate(0)
other.join()
print(log)
daemon = threading.Thread(target=loop_forever, daemon=True)
daemon.start()
daemon.join(0.02)
print(daemon.is_alive())
