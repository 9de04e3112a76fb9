# time: 50ms
# termination: time_limit
# stdout: "before\n"
print("before", flush=True)
while True:
    pass
