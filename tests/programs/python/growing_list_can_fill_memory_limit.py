# memory: 128MiB
# stdout: "24000000\n"
# 96 MB, which would not fit twice.
items, more = [], [0] * 1000
for _ in range(24000):
    items += more
print(len(items))
