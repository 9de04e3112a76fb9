"""The package inside a host process: threads, signals, forks and exits."""

import asyncio
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib import metadata, resources
from pathlib import Path

import pytest

import gradebox

PRELUDE = """
import asyncio, faulthandler, os, signal, threading, time
import gradebox
FOREVER = "while True: pass"
PROBLEM = {"tests": [{"input": "", "output": "1"}]}
def traps():
    for fault in ("unreachable", "(drop (i32.load (i32.const 70000)))",
                  "(drop (i32.div_s (i32.const 1) (i32.const 0)))", "(call 0)"):
        module = f'(module (memory (export "memory") 1) (func (export "_start") {fault}))'
        assert gradebox.run(module, language="wasm").termination == "trapped", fault
"""


def test_importing_loads_nothing_else(run_python):
    script = "import sys; a = set(sys.modules); import gradebox; print(*set(sys.modules) - a)"
    assert run_python(script).stdout == "gradebox\n"


def test_every_exported_name_exists_and_the_package_is_typed():
    for name in gradebox.__all__:
        assert getattr(gradebox, name).__name__ == name
    assert all((resources.files(gradebox) / file).is_file() for file in ("py.typed", "_native.pyi"))


def test_the_installed_command_is_of_the_same_version_and_engine():
    command = Path(sys.executable).with_name("gradebox")
    assert gradebox.__version__ == metadata.version("gradebox")
    assert gradebox.__version__ in subprocess.check_output([command, "--version"], text=True)
    assert gradebox.engine_id() in subprocess.check_output([command, "doctor"], text=True)
    assert subprocess.run([command, "nonsense"], capture_output=True).returncode == 2


@pytest.mark.parametrize(
    "call",
    [
        "gradebox.run(FOREVER, time_limit='1h')",
        "gradebox.grade_many([(PROBLEM, FOREVER + ' ' * n) for n in range(999)], time_limit='1h')",
        "gradebox.compute_score('', FOREVER, PROBLEM, time_limit='1h')",
        "asyncio.run(gradebox.agrade_many([(PROBLEM, FOREVER)] * 9, time_limit='1h'))",
        "gradebox.alphacodium.PythonTestsRunner().bulk_test(2,"
        " [{'task_name': 't', 'solution_candidates': [FOREVER] * 999}],"
        " [{'tests_inputs': [''] * 999, 'tests_outputs': [''] * 999}])",
    ],
)
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_work(run_python, call):
    script = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)
gradebox.run("")
def interrupt():
    started = time.process_time()
    while time.process_time() < started + 0.3:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    {call}
except KeyboardInterrupt:
    idle = False
    while not idle:
        before = time.process_time()
        time.sleep(0.3)
        idle = time.process_time() - before < 0.005
    print(gradebox.run("print('still usable')").stdout, end="")
"""
    assert run_python(PRELUDE + script).stdout == "still usable\n"


def test_threads_share_the_engine():
    with ThreadPoolExecutor(16) as threads:
        results = threads.map(lambda n: gradebox.run(f"print({n})").stdout, range(200))
    assert list(map(int, results)) == list(range(200))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_gives_the_same_results(add, add_problem_file, add_solution, method):
    reward = gradebox.reward_function(problems=add_problem_file)
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as children:
        grade = children.submit(gradebox.grade, add, add_solution)
        rewards = children.submit(reward, [add_solution, "1"], task_id=["add", "add"])
        score = children.submit(gradebox.compute_score, "any", add_solution, add)
        assert grade.result(120) == gradebox.grade(add, add_solution)
        assert (rewards.result(120), score.result(120)) == ([1.0, 0.0], 1.0)


def test_a_child_that_is_forked_while_programs_run_works(run_python):
    script = """
traps()
def busy():
    while True:
        gradebox.grade_many([(PROBLEM, f"print({n})") for n in range(20)])
threading.Thread(target=busy, daemon=True).start()
gradebox.run("")
for _ in range(10):
    if (child := os.fork()) == 0:
        signal.alarm(120)
        traps()
        os._exit(0 if gradebox.grade(PROBLEM, "print(1)").passed else 1)
    assert os.waitpid(child, 0)[1] == 0
"""
    run_python(PRELUDE + script)


@pytest.mark.parametrize("flags", [[], ["-X", "faulthandler"]])
def test_traps_stay_results_when_faulthandler_is_toggled(run_python, flags):
    script = """
for change in (faulthandler.enable, faulthandler.disable) * 2:
    traps()
    change()
traps()
"""
    assert run_python(PRELUDE + script, *flags).stderr == ""


@pytest.mark.parametrize("flags", [[], ["-X", "faulthandler"]])
def test_faulthandler_still_reports_a_crash_of_the_hosts_own(run_python, flags):
    script = """
import ctypes, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
traps()
faulthandler.enable()
traps()
ctypes.string_at(0)
"""
    crashed = run_python(PRELUDE + script, *flags, check=False)
    assert crashed.returncode == -signal.SIGSEGV
    assert crashed.stderr.count("Fatal Python error: Segmentation fault") == 1


def test_the_interpreter_exits_cleanly_while_a_program_runs(run_python):
    script = """
gradebox.run("")
threading.Thread(target=lambda: gradebox.run(FOREVER, time_limit="1h"), daemon=True).start()
time.sleep(0.1)
"""
    assert run_python(PRELUDE + script).stderr == ""


def test_nothing_needs_a_current_directory(run_python, tmp_path):
    script = f"""
os.chdir({str(tmp_path)!r})
os.rmdir({str(tmp_path)!r})
assert gradebox.reward_function()(["print(1)"], problem=[PROBLEM]) == [1.0]
assert gradebox.Env().reset(0)["prompt"]
"""
    run_python(PRELUDE + script)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs Linux's /proc")
def test_descriptors_do_not_leak(add, add_solution):
    def count_descriptors_after(rounds):
        for _ in range(rounds):
            asyncio.run(gradebox.agrade_many([(add, add_solution)]))
        return len(os.listdir("/proc/self/fd"))

    # A worker may briefly hold the last call's notifier.
    assert count_descriptors_after(1) + 4 >= count_descriptors_after(50)
