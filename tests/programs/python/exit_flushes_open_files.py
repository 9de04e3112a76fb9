# termination: exited 1
# stdout: "left open\n"
out = open(1, "w")
out.write("left open\n")
raise SystemExit("a message")
