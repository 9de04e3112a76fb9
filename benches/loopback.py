"""Shared code of the server benchmarks: starts a server, calls it and reads its resource usage."""

import asyncio
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Server:
    """A process that listens on loopback. Its resource usage is read from /proc."""

    port: int
    pid: int

    def read_status(self, name: str) -> int:
        return int(Path(f"/proc/{self.pid}/status").read_text().split(f"{name}:")[1].split()[0])

    def read_megabytes(self, name: str) -> float:
        return self.read_status(name) * 1024 / 1e6

    def count_descriptors(self) -> int:
        return len(list(Path(f"/proc/{self.pid}/fd").iterdir()))

    def read_cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def start_server(*command: object) -> Iterator[Server]:
    """Starts a server that prints its address."""
    args = list(map(str, command))
    with subprocess.Popen(args, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout is not None
            yield Server(int(server.stdout.readline().rsplit(b":", 1)[1]), server.pid)
        finally:
            server.terminate()


@contextmanager
def serve_gradebox(binary: str, *args: object) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as store:
        with start_server(binary, "serve", "--port", 0, "--store", store, *args) as server:
            yield server


@contextmanager
def serve_with_tokens(binary: str, token_lines: str, *args: object) -> Iterator[Server]:
    """Starts gradebox with a tokens file that holds `token_lines`."""
    with tempfile.NamedTemporaryFile("w") as tokens:
        print(token_lines, file=tokens, flush=True)
        with serve_gradebox(binary, "--tokens", tokens.name, *args) as server:
            yield server


class Client:
    """A keep-alive HTTP connection that uses as little of the shared CPU as possible."""

    def __init__(self, server: Server, token: str = "") -> None:
        self.server, self.token, self.port = server, token, server.port
        authorization = f"Authorization: Bearer {token}\r\n" if token else ""
        self.headers = f"Host: localhost\r\n{authorization}"

    def copy(self) -> "Client":
        """A client with the same token, for another connection."""
        return Client(self.server, self.token)

    async def __aenter__(self) -> "Client":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        return self

    async def __aexit__(self, *error: object) -> None:
        self.writer.transport.abort()

    def send_request(self, path: str, body: Json | str | None = None, method: str = "") -> None:
        """Sends a request and leaves its reply unread."""
        method = method or ("GET" if body is None else "POST")
        data = (json.dumps(body) if isinstance(body, dict) else body or "").encode()
        head = f"{method} {path} HTTP/1.1\r\n{self.headers}Content-Length: {len(data)}\r\n\r\n"
        self.writer.write(head.encode() + data)

    async def read_response(self) -> tuple[int, bytes]:
        head = await self.reader.readuntil(b"\r\n\r\n")
        body = await self.reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        return int(head.split()[1]), body

    async def read_json(self, status: int = 200) -> Any:
        actual_status, body = await self.read_response()
        assert actual_status == status, body[:500]
        return json.loads(body)

    async def request_json(self, path: str, body: Json | None = None, method: str = "") -> Any:
        self.send_request(path, body, method)
        return await self.read_json()


def format_percentiles(seconds: list[float]) -> str:
    ordered = sorted(seconds)
    shown = (f"p{p} {ordered[len(ordered) * p // 100] * 1000:.1f}" for p in (50, 95, 99))
    return ", ".join(shown) + " ms"
