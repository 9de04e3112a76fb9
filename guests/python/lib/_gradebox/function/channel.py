"""The pipes between the two guests. harness/ipc.c defines the format of a message."""

import os
from typing import Any

from _ipc import receive, send


def read_device(name: str) -> bytes:
    """Reads the device `name` to its end. If it is a pipe, the candidate then finds it empty."""
    descriptor = os.open(f"/dev/gradebox/{name}", os.O_RDONLY)
    chunks = []
    size = 1 << 13
    while chunk := os.read(descriptor, size):
        chunks.append(chunk)
        size *= 2 if len(chunk) == size else 1
    os.close(descriptor)
    return b"".join(chunks)


class Channel:
    """One end of the pair of pipes. The guests alternate, so at most one message is in flight."""

    def __init__(self) -> None:
        self.incoming = os.open("/dev/gradebox/incoming", os.O_RDONLY)
        self.outgoing = os.open("/dev/gradebox/outgoing", os.O_WRONLY)

    def exchange(self, message: Any) -> bytes | None:
        """Sends `message` and returns the next incoming one, or None if the other guest exited."""
        return receive(self.incoming) if send(self.outgoing, message) else None

    def receive(self) -> bytes | None:
        return receive(self.incoming)
