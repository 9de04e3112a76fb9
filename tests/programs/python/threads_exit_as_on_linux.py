# termination: exited 3
# stdout: "main\nlate False\nexit handler\n"
import atexit
import sys
import threading
import time


def print_after_main_exits():
    time.sleep(0.05)
    print("late", threading.main_thread().is_alive())
    sys.exit(9)


atexit.register(print, "exit handler")
threading.Thread(target=print_after_main_exits).start()
threading.Thread(target=lambda: 1 / 0).start()
threading.Thread(target=lambda: (time.sleep(5), print("daemon")), daemon=True).start()
print("main")
sys.exit(3)
