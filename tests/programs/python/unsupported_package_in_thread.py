# termination: exited 1
# verdict: unsupported
# contains: the package sympy
import threading

threading.Thread(target=lambda: __import__("sympy")).start()
