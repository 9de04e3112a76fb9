# The limit holds inside one call to C, where a signal would not be seen.
# time: 50ms
# termination: time_limit
print(sum(range(10**15)))
