# stdout: "True True True\nTrue True\nTrue True\n(536870912, -1)\n"
import os
import resource
import time

time.sleep(1)
print(time.process_time() < 0.5, time.thread_time() < 0.5, os.times().user < 0.5)
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_utime < 0.5, 1000 < usage.ru_maxrss < 100_000)
before = time.process_time()
sum(range(10**5))
print(time.process_time() > before, time.clock_gettime(time.CLOCK_MONOTONIC) > 1)
resource.setrlimit(resource.RLIMIT_STACK, (1 << 29, resource.RLIM_INFINITY))
print(resource.getrlimit(resource.RLIMIT_STACK))
