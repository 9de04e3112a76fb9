# termination: memory_limit
print(len([0] * 10**9))
