# termination: exited 1
# verdict: runtime_error
# contains: OverflowError
[0] * 10**30
