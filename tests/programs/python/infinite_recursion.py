# termination: exited 1
# contains: RecursionError
def recurse(n):
    return recurse(n + 1)


recurse(0)
