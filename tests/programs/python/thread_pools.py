# stdout: "[4, 12, 6]\n[12, 4, 2]\nZeroDivisionError('integer division or modulo by zero')\ntimed out\nafter the end\n"
import time
from concurrent.futures import ThreadPoolExecutor, TimeoutError, as_completed


def run_task(n):
    time.sleep(n / 50)
    return 12 // n


with ThreadPoolExecutor(4) as pool:
    print(list(pool.map(run_task, [3, 1, 2])))
    print([future.result() for future in as_completed(pool.submit(run_task, n) for n in [6, 1, 3])])
    print(repr(pool.submit(run_task, 0).exception()))
    try:
        pool.submit(run_task, 4).result(0.001)
    except TimeoutError:
        print("timed out")
ThreadPoolExecutor().submit(lambda: (time.sleep(0.02), print("after the end")))
