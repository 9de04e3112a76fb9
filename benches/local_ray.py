"""A Ray cluster of several nodes on this machine, which uses only the loopback interface."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

# Ray reads these when it is imported. The second keeps every address on loopback.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()

import ray  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

LOOPBACK = "127.0.0.1"


def add_node(cluster: Any) -> None:
    """Starts a node with one CPU."""
    # Even with the dashboard and the usage statistics off, the dashboard's process would start and
    # ask cloud metadata services where it runs. Tasks and actors do not need it.
    with mock.patch("ray._private.node.Node.start_api_server"):
        cluster.add_node(num_cpus=1, node_ip_address=LOOPBACK, include_dashboard=False)


@contextmanager
def local_cluster(node_count: int) -> Iterator[Any]:
    """Connects this process to a new cluster, and shuts the cluster down afterwards."""
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as directory,
        mock.patch.dict(os.environ, RAY_TMPDIR=directory),
    ):
        cluster = Cluster()
        try:
            for _ in range(node_count):
                add_node(cluster)
            ray.init(cluster.address, _node_ip_address=LOOPBACK, log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()
