"""`run` and `arun`."""

import asyncio
import json
import pickle
import subprocess
import sys

import pytest

import gradebox

INFINITE_LOOP = "while True: pass"


def test_a_program_reads_stdin_and_prints():
    result = gradebox.run("print(int(input()) * 2)", stdin="21")
    assert (result.stdout, result.termination, result.exit_code) == ("42\n", "exited", 0)
    assert result.ok and result.fuel > 0


def test_nothing_survives_from_one_run_to_the_next():
    gradebox.run("import sys; sys.mark = 1; open('mark', 'w').close()")
    after = gradebox.run("import os, sys; print(hasattr(sys, 'mark'), os.path.exists('mark'))")
    assert after.stdout == "False False\n"


@pytest.mark.parametrize(
    ("source", "limits", "termination"),
    [
        ("raise SystemExit(3)", {}, "exited"),
        ("1 +", {}, "compile_error"),
        (INFINITE_LOOP, {"time_limit": 0.01}, "time_limit"),
        ("import time; time.sleep(1)", {"time_limit": "500ms"}, "time_limit"),
        (INFINITE_LOOP, {"wall_limit": 0.05}, "time_limit"),
        ("bytearray(64 << 20)", {"memory_limit": "16MiB"}, "memory_limit"),
        ("print('x' * 2000)", {"output_limit": 1000}, "output_limit"),
        ('(module (func (export "_start") unreachable))', {"language": "wasm"}, "trapped"),
    ],
)
def test_a_program_that_fails_is_a_result(source, limits, termination):
    result = gradebox.run(source, **limits)
    assert (result.termination, result.ok) == (termination, False)


def test_arguments_files_and_directories_go_in_and_files_come_out(tmp_path):
    (tmp_path / "b.txt").write_text("B")
    source = "import sys; open('out', 'w').write(open('a').read() + open('d/b.txt').read() + sys.argv[1])"
    result = gradebox.run(
        source, args=["C"], files={"a": b"A"}, dirs={"d": tmp_path}, fetch=["out", "absent"]
    )
    assert result.files == {"out": b"ABC"}


def test_bytes_that_are_not_text_pass_both_ways():
    result = gradebox.run("import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())", b"\xff!")
    assert (result.stdout, result.stdout_bytes) == ("\N{REPLACEMENT CHARACTER}!", b"\xff!")


def test_the_seed_decides_the_random_numbers():
    one, again, two = (gradebox.run("import os; print(os.urandom(8))", seed=n) for n in (1, 1, 2))
    assert one == again and one.stdout != two.stdout


def test_a_trace_comes_only_on_request():
    assert gradebox.run("x = 6 * 7").trace is None
    assert "x=42" in gradebox.run("x = 6 * 7", trace=True).trace


def test_a_result_is_what_the_command_prints(tmp_path):
    (tmp_path / "solution.py").write_text("print('é')")
    command = [sys.executable, "-m", "gradebox", "run", "solution.py", "--json"]
    printed = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert gradebox.run("print('é')").to_dict() == json.loads(printed)


def test_a_result_pickles_and_prints_briefly_with_no_control_characters():
    result = gradebox.run(r"print('\x1b[2J' * 10000)")
    assert pickle.loads(pickle.dumps(result)) == result
    expected_text = repr(result)
    assert expected_text.startswith("RunResult(termination='exited', exit_code=0, stdout=")
    assert len(expected_text) < 600 and "\x1b" not in expected_text


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("source", 1, TypeError),
        ("stdin", ["1"], TypeError),
        ("language", "cobol", ValueError),
        ("language", 3, TypeError),
        ("args", "abc", TypeError),
        ("args", [1], TypeError),
        ("files", ["a"], TypeError),
        ("files", {"a": 1}, TypeError),
        ("dirs", {"a": 1}, TypeError),
        ("fetch", "a", TypeError),
        ("time_limit", 0, ValueError),
        ("time_limit", float("nan"), ValueError),
        ("time_limit", True, TypeError),
        ("time_limit", "20x", ValueError),
        ("packages", 5, TypeError),
        ("memory_limit", "lots", ValueError),
        ("seed", -1, ValueError),
        ("seed", 1.5, TypeError),
        ("trace", "yes", TypeError),
        ("timeout", 1, TypeError),
        ("compare", "exact", TypeError),
    ],
)
def test_an_invalid_argument_is_named(name, value, error):
    with pytest.raises(error, match=name):
        gradebox.run(**{"source": "", name: value})


def test_the_paths_of_files_are_never_the_hosts(tmp_path):
    given, kept = tmp_path / "given", tmp_path / "kept"
    kept.write_text("x")
    assert gradebox.run("", files={str(given): ""}, fetch=[str(kept)]).files == {}
    assert not given.exists()


def test_clashing_files_and_a_missing_directory_are_named(tmp_path):
    with pytest.raises(ValueError, match="a/b"):
        gradebox.run("", files={"a": "", "a/b": ""})
    with pytest.raises(FileNotFoundError, match="absent"):
        gradebox.run("", dirs={"d": tmp_path / "absent"})


def test_many_runs_are_awaited_at_once():
    async def main():
        return await asyncio.gather(*(gradebox.arun("print(input())", str(n)) for n in range(300)))

    for _ in range(2):
        assert [int(result.stdout) for result in asyncio.run(main())] == list(range(300))


def test_the_event_loop_runs_meanwhile_and_cancelling_frees_the_workers():
    async def main():
        infinite_loop = [
            asyncio.create_task(gradebox.arun(INFINITE_LOOP, time_limit="1h")) for _ in range(256)
        ]
        await asyncio.sleep(0.05)
        assert not any(task.done() for task in infinite_loop)
        for task in infinite_loop:
            task.cancel()
        return await asyncio.wait_for(gradebox.arun("print(1)"), 120)

    assert asyncio.run(main()).stdout == "1\n"
