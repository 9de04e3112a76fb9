"""Host work that a candidate causes is bounded in the wheel too, and blocks no event loop."""

import asyncio
import threading

import pytest

import gradebox
from gradebox import _native

PROBLEM = {"tests": [{"input": "", "output": "1"}]}


def test_a_module_that_exhausts_the_compiler_is_a_compile_error(run_python):
    script = """
import os, resource
os.environ["GRADEBOX_COMPILE_MEMORY_LIMIT"] = "64MiB"
import gradebox
values = " i32" * 1000
source = f'''(module (type $t (func (param{values}) (result{values})))
  (func (export "_start") {"i32.const 0 " * 1000} {"(block (type $t))" * 1000} {"drop " * 1000}))'''
result = gradebox.run(source, language="wasm")
assert result.termination == "compile_error", result
assert "GRADEBOX_COMPILE_MEMORY_LIMIT" in result.stderr, result
assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss < 256 << 10
"""
    run_python(script)


def test_modules_compile_in_a_process_that_ignores_sigchld(run_python):
    script = """
import signal, gradebox
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
assert gradebox.run('(module (func (export "_start")))', language="wasm").ok
"""
    run_python(script)


@pytest.mark.parametrize("is_batch", [False, True])
def test_a_large_reply_is_assembled_off_the_event_loop(monkeypatch, is_batch):
    reply = "Some prose.\n" * _native.LARGE_TEXT_BYTES + "```python\nprint(1)\n```"
    assemble, threads = _native.assemble, []

    def record_thread(*arguments):
        threads.append(threading.current_thread())
        return assemble(*arguments)

    monkeypatch.setattr(_native, "assemble", record_thread)
    if is_batch:
        [grade] = asyncio.run(gradebox.agrade_many([(PROBLEM, {"completion": reply})]))
    else:
        grade = asyncio.run(gradebox.agrade(PROBLEM, completion=reply))
    assert grade.passed
    assert threads and threading.main_thread() not in threads


def test_a_batch_can_be_cancelled_while_its_pairs_are_read():
    def generate_pairs():
        for _ in range(1_000_000):
            yield PROBLEM, "print(1)"
        pytest.fail("the event loop never ran")

    async def start_and_cancel():
        task = asyncio.create_task(gradebox.agrade_many(generate_pairs()))
        await asyncio.sleep(0)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(start_and_cancel())


def test_a_large_comparison_can_be_interrupted(run_python):
    script = """
import signal
from gradebox import _native
expected, actual = b"1 " * 20_000_000, b"1.0 " * 20_000_000
assert _native.outputs_match(expected[:100_000], actual[:200_000])
assert not _native.outputs_match(expected[:100_000], actual[:100_000])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.1)
try:
    _native.outputs_match(expected, actual)
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run_python(script).stdout == "interrupted\n"


def test_a_compiler_process_that_died_while_idle_is_replaced(run_python):
    script = """
import glob, os, signal, gradebox
def compile_and_list_children():
    assert gradebox.run('(module (func (export "_start")))', language="wasm").ok
    return "".join(open(path).read() for path in glob.glob("/proc/self/task/*/children")).split()
[child_id] = compile_and_list_children()
assert compile_and_list_children() == [child_id]
os.kill(int(child_id), signal.SIGKILL)
assert compile_and_list_children() != [child_id]
"""
    run_python(script)
