# output: 1MiB
# termination: output_limit
# stdout: *
while True:
    try:
        print("x" * 1000)
    except OSError:
        continue
