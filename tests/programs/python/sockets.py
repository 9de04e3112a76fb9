# termination: exited 1
# verdict: unsupported
import socket

socket.create_connection(("127.0.0.1", 9))
print("connected")
