"""`gradebox.ray`, on a real cluster of two nodes on this machine."""

import os
import pickle
import signal
from contextlib import contextmanager, suppress

import pytest
from local_ray import add_node, local_cluster

import gradebox
from gradebox.ray import Cluster


@pytest.fixture(scope="module")
def nodes():
    with local_cluster(2) as nodes:
        yield nodes


@pytest.fixture
def cluster(nodes):
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def pairs(add, add_solution):
    """Samples with distinct results, so that a wrong order or a duplicate is detected."""
    terminations = [add_solution, "print(3)", "1 / 0"]
    return [(add, f"sum(range({n}00))\n{terminations[n % 3]}") for n in range(1, 301)]


def get_engine_pids(cluster):
    """The process id of each node's engine, by the node's id."""
    import ray

    cluster._get_live_nodes()
    return {
        node_id: ray.get(node.actor.__ray_call__.remote(lambda _: os.getpid()))
        for node_id, node in cluster._nodes.items()
    }


@contextmanager
def frozen_engine(cluster, nodes):
    """Stops the second node's engine, so that whatever it is sent is unfinished when it dies."""
    [worker] = nodes.worker_nodes
    process = get_engine_pids(cluster)[worker.node_id]
    os.kill(process, signal.SIGSTOP)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)


def create_first_result_callback(action):
    """A progress callback that does `action` when the first results are in."""
    pending = [action]
    return lambda done: pending.pop()() if done and pending else None


def test_one_engine_on_each_node_gives_the_results_of_one_machine(
    cluster, pairs, add_problem_file, add_solution, packages
):
    alone = gradebox.grade_many(pairs)
    assert len({grade.tests[0].fuel for grade in alone}) == len(pairs)
    started = get_engine_pids(cluster)
    assert cluster.grade_many(pairs) == alone and cluster.grade_many([]) == []
    from_file = gradebox.load_problems(add_problem_file)["add"]
    assert cluster.grade_many([(from_file, "print(3)")], all_tests=True)[0].score == 0.5
    assert cluster.grade_many([(from_file, "import adder; adder.add()")], packages=packages)[
        0
    ].passed
    reward = gradebox.reward_function(problems=add_problem_file, cluster=cluster, partial=True)
    assert reward([add_solution, "print(3)"], task_id=["add", "add"]) == [1.0, 0.5]
    assert isinstance(pickle.loads(pickle.dumps(reward))._scorer.cluster, Cluster)
    with pytest.raises(gradebox.GradingError):
        cluster.grade_many([({"tests": []}, add_solution)])
    assert len(set(started.values())) == 2 and get_engine_pids(cluster) == started


def test_a_killed_worker_loses_and_duplicates_no_sample(nodes, cluster, pairs):
    with frozen_engine(cluster, nodes) as victim:
        kill = create_first_result_callback(lambda: os.kill(victim, signal.SIGKILL))
        grades = cluster.grade_many(pairs, progress=kill)
    assert grades == gradebox.grade_many(pairs)
    assert cluster.engines_lost == 1
    assert len(get_engine_pids(cluster)) == 2 and victim not in get_engine_pids(cluster).values()


def test_a_lost_node_loses_nothing_and_a_new_one_is_used(nodes, cluster, pairs):
    kill = create_first_result_callback(
        lambda: nodes.remove_node(*nodes.worker_nodes, allow_graceful=False)
    )
    with frozen_engine(cluster, nodes):
        grades = cluster.grade_many(pairs, progress=kill)
    assert grades == gradebox.grade_many(pairs)
    assert cluster.engines_lost >= 1
    add_node(nodes)
    nodes.wait_for_nodes()
    assert len(get_engine_pids(cluster)) == 2
