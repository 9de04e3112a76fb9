"""The `functions` of `run` and of an interpreter."""

import asyncio
import json
import os
import threading

import pytest

import gradebox
from gradebox import Interpreter

RUNNERS = {
    "run": gradebox.run,
    "arun": lambda source, **options: asyncio.run(gradebox.arun(source, **options)),
    "cell": lambda source, functions, **options: Interpreter(functions=functions).run(
        source, **options
    ),
    "async cell": lambda source, functions, **options: asyncio.run(
        Interpreter(functions=functions).arun(source, **options)
    ),
}
PLAIN_DATA = (
    "[None, True, -0.0, 1e999, -10**30, 'é\\0', b'\\xff', (1, [2]), {3}, {(4,): {'$type': 5}}]"
)


@pytest.fixture(params=RUNNERS)
def run(request):
    return RUNNERS[request.param]


class QuotaError(LookupError):
    pass


def test_plain_data_crosses_to_blocking_and_async_functions(run):
    received = []

    def store(*args, **kwargs):
        received.append((args, kwargs))

    async def load():
        await asyncio.sleep(0.02)
        return received[0]

    source = f"store({PLAIN_DATA}, key=1)\nprint(load())"
    result = run(source, functions={"store": store, "load": load})
    expected = ((eval(PLAIN_DATA),), {"key": 1})
    assert (received, result.stdout) == ([expected], f"{expected}\n")


@pytest.mark.parametrize(
    ("error", "caught", "expected"),
    [
        (KeyError("k"), "KeyError", "KeyError('k')"),
        (QuotaError("spent"), "LookupError", "QuotaError('spent')"),
        (json.JSONDecodeError("bad", "", 0), "ValueError", "JSONDecodeError('bad: line 1"),
    ],
)
def test_an_exception_crosses_as_an_exception(run, error, caught, expected):
    def fail():
        raise error

    source = f"try: fail()\nexcept {caught} as error: print(repr(error))"
    assert run(source, functions={"fail": fail}).stdout.startswith(expected)


def test_calls_replay_from_json_without_calling(run):
    source = f"print(draw({PLAIN_DATA}))\ndraw()"
    expected = run(source, functions={"draw": lambda _: os.urandom(8)})
    assert [call["function"] for call in expected.calls] == ["draw", "draw"]
    assert expected.calls[1]["exception"]["type"] == "TypeError"
    calls = json.loads(json.dumps(expected.calls, indent=1))
    assert run(source, functions={"draw": pytest.fail}, calls=calls) == expected
    with pytest.raises(ValueError, match="call 1 of a host function, draw, is not the recorded"):
        run("draw(2)", functions={"draw": pytest.fail}, calls=calls)


@pytest.mark.parametrize(
    ("value", "error_type", "message"),
    [
        ([{"a": object()}], TypeError, "host function f: a value of type object is not plain data"),
        ("\ud800", ValueError, "host function f: .* surrogates"),
        ("a" * (16 << 20), ValueError, "host function f returned 16.0 MiB"),
    ],
    ids=["object", "surrogate", "oversized"],
)
def test_a_bad_result_is_named_and_changes_nothing(value, error_type, message):
    interpreter = Interpreter(functions={"f": lambda: value})
    interpreter.run("x = 1")
    with pytest.raises(error_type, match=message) as raised:
        interpreter.run("x = 2\nf()")
    # The traceback, which `raised` keeps alive, must not hold the interpreter's lock.
    assert raised.tb and interpreter.run("x").value == "1"


def test_colliding_keys_and_forged_tags_raise_in_the_guest():
    interpreter = Interpreter(functions={"f": pytest.fail})
    result = interpreter.run("f({i * (2**61 - 1) for i in range(1500)})")
    assert "ValueError: more than 1000 keys" in result.stderr
    request = b'{"function":"f","args":[{"$type":"code"}],"kwargs":{}}'
    result = interpreter.run(f"import _harness; _harness.exchange_message(0, {request!r})")
    assert "KeyError" in result.value


def test_functions_can_be_replaced_and_may_use_other_interpreters():
    interpreter = Interpreter(functions={"f": lambda: interpreter.fork().run("6 * 7").value})
    assert interpreter.run("f()").value == "'42'"
    interpreter.functions = {
        "g": lambda: interpreter.run(""),
        "h": lambda: interpreter.write_file("a", ""),
    }
    assert "NameError" in interpreter.run("f()").stderr
    assert "cannot run a cell in its own interpreter" in interpreter.run("g()").stderr
    assert "while its cell is running" in interpreter.run("h()").stderr


def test_a_blocking_function_runs_on_the_callers_thread():
    result = gradebox.run("print(f())", functions={"f": threading.get_ident})
    assert int(result.stdout) == threading.get_ident()


def test_waiting_functions_occupy_no_worker():
    run_count = os.cpu_count() + 4

    async def run_all():
        arrived, all_arrived = [], asyncio.Event()

        async def wait_for_all():
            arrived.append(None)
            if len(arrived) == run_count:
                all_arrived.set()
            await all_arrived.wait()
            return len(arrived)

        runs = [
            gradebox.arun("print(f())", functions={"f": wait_for_all}) for _ in range(run_count)
        ]
        return await asyncio.wait_for(asyncio.gather(*runs), 120)

    assert {result.stdout for result in asyncio.run(run_all())} == {f"{run_count}\n"}
