"""`gradebox.Interpreter`."""

import asyncio
import copy
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import gradebox
from gradebox import Interpreter


def test_a_result_has_the_fields_of_a_run_and_of_a_cell():
    interpreter = Interpreter(time_limit="100ms")
    result = interpreter.run("x = 6\nprint('a')\nx * 7")
    assert (result.ok, result.stdout, result.value, result.images) == (True, "a\n", "42", [])
    result = interpreter.run("x = 0\nwhile True: pass")
    assert (result.termination, result.rolled_back) == ("time_limit", True)
    assert "undone: exceeded the time limit of 100ms" in result.describe_failure()
    assert interpreter.run("import time; time.sleep(1); x", time_limit=2).value == "6"

    result = interpreter.run("type('A', (), {'_repr_png_': lambda self: b'PNG'})()")
    assert result.images == [("image/png", b"PNG")]
    assert json.loads(json.dumps(result.to_dict()))["images"][0]["data"] == "UE5H"
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_fork_a_copy_and_a_pickle_in_another_process_give_the_same_result():
    interpreter = Interpreter(functions={"measure": len}, seed=3)
    interpreter.run("import random\nitems = [random.random()]")
    source = "items.append(random.random())\nitems, measure(items), id(items)"
    script = (
        "import json, pickle, sys\n"
        f"print(json.dumps(pickle.load(sys.stdin.buffer).run({source!r}).to_dict()))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(interpreter)
    )
    copies = [interpreter.fork(), copy.copy(interpreter), copy.deepcopy(interpreter)]
    expected = interpreter.run(source)
    assert expected.ok
    assert [other.run(source) for other in copies] == [expected] * 3
    assert json.loads(output) == expected.to_dict()


def test_packages_are_pickled_with_the_interpreter_and_a_damaged_pickle_is_refused(tmp_path):
    (tmp_path / "answer.py").write_text("value = 42")
    pickled = pickle.dumps(Interpreter(packages=tmp_path))
    assert pickle.loads(pickled).run("import answer; answer.value").value == "42"
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickled.replace(b'"seed":0', b'"seed":1'))


def test_host_directories_go_in_and_patterns_come_out(tmp_path):
    (tmp_path / "data/deep").mkdir(parents=True)
    (tmp_path / "data/deep/a.csv").write_text("1")
    (tmp_path / "secret").write_text("2")
    (tmp_path / "data/link").symlink_to(tmp_path / "secret")
    interpreter = Interpreter(files={"in": tmp_path / "data", "b.txt": "é"})
    interpreter.write_file("c.csv", tmp_path / "secret")
    assert interpreter.list_files() == ["b.txt", "c.csv", "in/deep/a.csv"]
    assert interpreter.read_files("**/*.csv") == {"c.csv": b"2", "in/deep/a.csv": b"1"}
    assert interpreter.read_file("b.txt") == "é".encode()
    source = "import os; os.mkdir('out'); open('out/a', 'w').write('1')"
    assert gradebox.run(source, fetch=["out"]).files == {"out/a": b"1"}


def test_a_restart_keeps_only_the_files():
    interpreter = Interpreter()
    interpreter.run("import os; os.mkdir('empty'); x = open('a', 'w')")
    interpreter.restart()
    result = interpreter.run("import os; sorted(os.listdir()), 'x' in globals()")
    assert result.value == "(['a', 'empty'], False)"


@pytest.mark.parametrize(
    ("operation", "error_type", "message"),
    [
        (lambda it, _: it.read_file("b"), FileNotFoundError, 'no file "b"'),
        (lambda it, _: it.read_file("."), IsADirectoryError, "is a directory"),
        (lambda it, _: it.write_file("../b", ""), ValueError, 'invalid path "../b"'),
        (lambda it, _: it.write_file("b", 3), TypeError, "must be a str or bytes"),
        (lambda it, _: it.write_file("b", bytes(256 << 20)), ValueError, '"b" of 256.0 MiB'),
        (lambda it, path: it.write_file("b", path / "absent"), FileNotFoundError, "absent"),
        (lambda it, _: it.run(3), TypeError, "source must be a str"),
        (lambda it, _: it.run("", time_limit="20x"), ValueError, "time_limit"),
        (lambda it, _: Interpreter(trace=True), TypeError, "'trace'"),
        (lambda it, _: Interpreter(language="cpp"), ValueError, "no persistent interpreter"),
        (lambda it, _: Interpreter(functions={"f": 3}), TypeError, "must be callable"),
    ],
)
def test_an_error_names_its_cause_and_changes_nothing(operation, error_type, message, tmp_path):
    interpreter = Interpreter(files={"a": "1"})
    expected = pickle.dumps(interpreter)
    with pytest.raises(error_type, match=message):
        operation(interpreter, tmp_path)
    assert pickle.dumps(interpreter) == expected


def test_a_closed_interpreter_is_unusable_and_its_fork_is_not():
    with Interpreter() as interpreter:
        fork = interpreter.fork()
    with pytest.raises(ValueError, match="closed"):
        interpreter.run("")
    assert fork.run("1").value == "1"


def test_concurrent_cells_run_one_after_another():
    interpreter = Interpreter()
    interpreter.run("x = 0")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(interpreter.run, ["x += 1"] * 20))

    async def run_together():
        return await asyncio.gather(*(interpreter.arun("x += 1; x") for _ in range(5)))

    assert [result.value for result in asyncio.run(run_together())] == [*map(str, range(21, 26))]


def test_a_cancelled_cell_changes_nothing():
    async def cancel_cell():
        async with Interpreter(time_limit=3600) as interpreter:
            await interpreter.arun("x = 1")
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(interpreter.arun("x = 2\nwhile True: pass"), 0.05)
            return await interpreter.arun("x")

    assert asyncio.run(cancel_cell()).value == "1"
