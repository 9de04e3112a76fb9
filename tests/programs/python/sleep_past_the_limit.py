# time: 1s
# termination: time_limit
import time

time.sleep(0.6)
time.sleep(0.6)
