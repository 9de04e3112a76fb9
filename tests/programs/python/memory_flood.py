# memory: 32MiB
# termination: memory_limit
hoard = []
while True:
    hoard.append(bytearray(1 << 20))
