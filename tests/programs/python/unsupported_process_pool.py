# termination: exited 1
# verdict: unsupported
# contains: (multiprocessing)
import multiprocessing

multiprocessing.Pool(multiprocessing.cpu_count()).map(abs, [1])
