"""Starts the binary that GRADEBOX_BIN names on a free loopback port."""

import os
import subprocess
from pathlib import Path

import pytest

# Clients must send no telemetry and use no proxy: they may contact only the server under test.
os.environ |= {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture
def start_server(tmp_path):
    """Yields a function that starts a server with extra flags and variables, and returns its URL."""
    binary = Path(os.environ["GRADEBOX_BIN"]).resolve()
    servers = []

    def start(*args, **variables):
        command = [binary, "serve", "--port", "0", "--store", tmp_path / str(len(servers)), *args]
        server = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | variables
        )
        servers.append(server)
        return server.stdout.readline().split()[-1]

    yield start
    for server in servers:
        server.terminate()
        server.communicate(timeout=30)
    assert all(server.returncode == 0 for server in servers)
