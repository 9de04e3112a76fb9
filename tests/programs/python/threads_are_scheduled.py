# stdout: "[170, 180, 190] 4\nping pong ping pong ping pong 2\nFalse\nFalse True main\nTrue False False True\n"
import queue
import threading
import time

jobs, done = queue.Queue(2), queue.SimpleQueue()


class Worker:
    def work(self, factor):
        while (job := jobs.get()) is not None:
            done.put(job * factor)
            jobs.task_done()


workers = [threading.Thread(target=Worker().work, args=(10,)) for _ in range(3)]
for worker in workers:
    worker.start()
for job in range(20):
    jobs.put(job)
jobs.join()
print(sorted(done.get() for _ in range(20))[-3:], threading.active_count())
for worker in workers:
    jobs.put(None)
for worker in workers:
    worker.join()

turns = [threading.Semaphore(1), threading.Semaphore(0)]


def play(side, word):
    for _ in range(3):
        turns[side].acquire()
        print(word, end=" ")
        turns[1 - side].release()


players = [threading.Thread(target=play, args=pair) for pair in [(1, "pong"), (0, "ping")]]
[player.start() for player in players]
[player.join() for player in players]

room, inside, max_inside = threading.Semaphore(2), [], 0
barrier = threading.Barrier(7)


def visit(number):
    global max_inside
    with room:
        inside.append(number)
        max_inside = max(max_inside, len(inside))
        time.sleep(0.02)
        inside.remove(number)
    barrier.wait()


for number in range(6):
    threading.Thread(target=visit, args=[number]).start()
barrier.wait()
print(max_inside)

local, event = threading.local(), threading.Event()
local.name = "main"
threading.Timer(0.05, lambda: (print(hasattr(local, "name")), event.set())).start()
print(event.wait(0.001), event.wait(), local.name)
lock = threading.Lock()
print(lock.acquire(), lock.acquire(timeout=0.01), lock.acquire(False), lock.locked())
