# stdout: "True\n"
import threading
import time


class Watch:
    def __init__(self):
        self.stop = False
        worker = threading.Thread(target=self.spin)
        worker.start()
        time.sleep(0.01)
        self.stop = True
        worker.join()

    def spin(self):
        while not self.stop:
            pass


print(next(map(lambda _: Watch().stop, [0])))
