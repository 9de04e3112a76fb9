"""Grading across a Ray cluster, with one engine on each node. It needs `gradebox[ray]`."""

from __future__ import annotations

import math
import pickle
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import GradeOptions, check_jobs, resolve_packages
from .errors import GradeboxError
from .grading import Attempt, OnError, Pair, check_options, create_attempts, parse_grades
from .results import Grade

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError as error:
    raise ImportError("gradebox.ray needs Ray: pip install 'gradebox[ray]'") from error

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Chunks in flight on one node, so that a slow sample leaves no core idle.
MAX_CHUNKS_PER_NODE = 4
# The maximum size of a chunk, for each of the node's jobs.
MAX_CHUNK_SAMPLES_PER_JOB = 32
# How often a sample's engine may die before the call raises.
MAX_LOSSES_PER_SAMPLE = 5


class Engine:
    """The Ray actor. All of its threads submit to the one worker pool of its process."""

    def grade(self, engine_id: str, chunk: bytes, jobs: int) -> list[str]:
        if engine_id != _native.engine_id():
            raise GradeboxError(
                f"a node has the engine {_native.engine_id()} and the driver {engine_id}: "
                "install the same gradebox on all"
            )
        attempts, options = pickle.loads(chunk)
        return _native.grade_many(attempts, _native.Options(options), jobs).wait()


@dataclass(eq=False)
class Node:
    actor: Any
    jobs: int


class Cluster:
    """The nodes of the Ray cluster that this process has joined with `ray.init`.

    Each node with CPUs gets one engine, which runs `jobs` programs at once (by default one for each
    CPU) and reserves nothing from Ray. Engines start on first use and end with `close`.
    """

    def __init__(self, jobs: int | None = None) -> None:
        check_jobs(jobs)
        self._jobs = jobs
        self._nodes: dict[str, Node] = {}
        self._lock = threading.Lock()
        #: How many engines have died and had their samples graded again.
        self.engines_lost = 0

    def grade_many(
        self,
        pairs: Iterable[Pair],
        *,
        language: str = "python",
        sample_field: str | None = None,
        on_error: OnError = "raise",
        progress: Callable[[int], object] | None = None,
        **options: Unpack[GradeOptions],
    ) -> list[Grade]:
        """As `gradebox.grade_many`, with the same results."""
        check_options(on_error, options)
        attempts = create_attempts(pairs, language, sample_field)
        return parse_grades(self._grade_attempts(attempts, options, progress), on_error)

    def close(self) -> None:
        """Stops the engines and their running samples. A later call starts new engines."""
        with self._lock:
            nodes, self._nodes = self._nodes, {}
        # After `ray.shutdown()` they are gone, and a call would start Ray again.
        if ray.is_initialized():
            for node in nodes.values():
                ray.kill(node.actor)

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._jobs,)

    def _get_live_nodes(self) -> list[Node]:
        """Returns the live nodes that have CPUs, and starts an engine on each that has none."""
        if not ray.is_initialized():
            raise GradeboxError("Ray is not connected: call ray.init first")
        cpus = {
            node["NodeID"]: node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]
        }
        with self._lock:
            self._nodes = {
                node_id: self._nodes.get(node_id) or self._start_engine(node_id, count)
                for node_id, count in cpus.items()
                if count > 0
            }
            if not self._nodes:
                raise GradeboxError("no live node of the Ray cluster has a CPU")
            return list(self._nodes.values())

    def _start_engine(self, node_id: str, cpus: float) -> Node:
        engine: Any = ray.remote(Engine)
        actor = engine.options(
            num_cpus=0,
            max_concurrency=MAX_CHUNKS_PER_NODE,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node_id, soft=False),
        ).remote()
        return Node(actor, self._jobs or math.ceil(cpus))

    def _remove_node(self, dead_node: Node) -> None:
        with self._lock:
            live_nodes = {
                node_id: node for node_id, node in self._nodes.items() if node is not dead_node
            }
            self.engines_lost += len(self._nodes) - len(live_nodes)
            self._nodes = live_nodes
        ray.kill(dead_node.actor)

    def _grade_attempts(
        self,
        attempts: list[Attempt],
        options: Mapping[str, Any],
        progress: Callable[[int], object] | None = None,
    ) -> list[str]:
        batch = Batch(attempts, options)
        nodes = self._get_live_nodes()
        try:
            while batch.waiting or batch.running:
                batch.send_chunks(nodes)
                if dead_node := batch.collect_chunk():
                    self._remove_node(dead_node)
                    nodes = self._get_live_nodes()
                if progress is not None:
                    progress(len(batch.results))
        except BaseException:
            # Ray cannot interrupt an actor's threads, so only this stops the work.
            self.close()
            raise
        return [batch.results[index] for index in range(len(attempts))]


class Batch:
    """The samples of one call. Each is waiting, running on exactly one node, or finished."""

    def __init__(self, attempts: list[Attempt], options: Mapping[str, Any]) -> None:
        self.attempts, self.options = attempts, resolve_packages(options)
        self.waiting = deque(range(len(attempts)))
        self.running: dict[Any, tuple[Node, list[int]]] = {}
        self.results: dict[int, str] = {}
        self.loss_counts: Counter[int] = Counter()

    def send_chunks(self, nodes: list[Node]) -> None:
        """Fills every node. Chunks shrink towards the end, so that the nodes finish together."""
        busy = Counter(node for node, _ in self.running.values())
        slots = MAX_CHUNKS_PER_NODE * sum(node.jobs for node in nodes)
        for round_index in range(MAX_CHUNKS_PER_NODE):
            for node in nodes:
                if self.waiting and busy[node] <= round_index:
                    per_job = min(max(len(self.waiting) // slots, 1), MAX_CHUNK_SAMPLES_PER_JOB)
                    size = min(per_job * node.jobs, len(self.waiting))
                    self._send_chunk(node, [self.waiting.popleft() for _ in range(size)])
                    busy[node] += 1

    def _send_chunk(self, node: Node, indexes: list[int]) -> None:
        # Pickled here, so that a node that cannot open a problem file raises that error unwrapped.
        chunk = pickle.dumps(([self.attempts[index] for index in indexes], self.options))
        call = node.actor.grade.remote(_native.engine_id(), chunk, node.jobs)
        self.running[call] = (node, indexes)

    def collect_chunk(self) -> Node | None:
        """Waits for one chunk. If its engine died, requeues the samples and returns the node."""
        [call], _ = ray.wait(list(self.running), num_returns=1)
        node, indexes = self.running.pop(call)
        try:
            self.results.update(zip(indexes, ray.get(call), strict=True))
        except RayTaskError as error:
            raise error.cause from error
        except RayError as error:
            self.loss_counts.update(indexes)
            if max(self.loss_counts[index] for index in indexes) >= MAX_LOSSES_PER_SAMPLE:
                raise GradeboxError(
                    f"engines died {MAX_LOSSES_PER_SAMPLE} times on one sample"
                ) from error
            self.waiting.extendleft(reversed(indexes))
            return node
        return None
