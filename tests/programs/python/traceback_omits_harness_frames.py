# termination: exited 1
# stderr: "Traceback (most recent call last):\n  File \"/work/solution.py\", line 7, in <module>\n    fail()\n    ~~~~^^\n  File \"/work/solution.py\", line 4, in fail\n    raise ValueError(\"no\")\nValueError: no\n"
def fail():
    raise ValueError("no")


fail()
