# time: 500ms
# termination: time_limit
# verdict: unsupported
# contains: inside calls from built-in functions
import threading
import time

stop = False


def spin(_):
    time.sleep(0.001)
    while not stop:
        pass


def wait_then_stop(_):
    global stop
    threading.Thread(target=lambda: sorted([0], key=spin)).start()
    time.sleep(0.01)
    stop = True


sorted([0], key=wait_then_stop)
