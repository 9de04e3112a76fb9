"""`/run_code`, through the `sandbox-fusion` client and through verl's own scoring code."""

import asyncio
import base64
import json
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
import requests
import sandbox_fusion
from sandbox_fusion import RunCodeRequest

import gradebox


@pytest.fixture
def run_code(url):
    def run(code, language="python", endpoint=url, **fields):
        request = RunCodeRequest(code=code, language=language, **fields)
        return sandbox_fusion.run_code(request, endpoint=endpoint, max_attempts=1)

    return run


def test_the_client_runs_a_program(run_code, url):
    reply = run_code("import sys; print(input()); print('note', file=sys.stderr)", stdin="é")
    assert (reply.status, reply.compile_result) == ("Success", None)
    ran = reply.run_result
    assert (ran.status, ran.return_code, ran.stdout, ran.stderr) == ("Finished", 0, "é\n", "note\n")
    request = RunCodeRequest(code="print(1)", language="python")
    awaited = asyncio.run(sandbox_fusion.run_code_async(request, endpoint=url, max_attempts=1))
    assert awaited.run_result.stdout == "1\n"
    assert requests.get(f"{url}/v1/ping").json() == "pong"


@pytest.mark.parametrize(
    ("code", "summary", "expected_text"),
    [
        ("exit(3)", "failed", ""),
        ("1 / 0", "failed", "ZeroDivisionError"),
        ("(", "failed", "SyntaxError"),
        ("import os; os.abort()", "failed", ""),
        ("import time; time.sleep(3)", "timeout", ""),
        ("import time; time.sleep(1)", "success", ""),
    ],
)
def test_the_client_understands_each_termination(run_code, code, summary, expected_text):
    reply = run_code(code, run_timeout=2)
    names = sandbox_fusion.SummaryMapping(
        Success="success", RunFailed="failed", RunTimeout="timeout"
    )
    assert sandbox_fusion.summary_run_code_result(reply, names) == summary
    assert (reply.status == "Success") == (
        summary == "success"
    ) and expected_text in reply.run_result.stderr


def test_cpp_has_a_step_of_compilation(run_code, add_solution_in_c):
    built, broken = run_code(add_solution_in_c, "cpp", stdin="1 2"), run_code("int main(", "cpp")
    assert (built.compile_result.return_code, built.run_result.stdout) == (0, "3")
    assert (broken.status, broken.run_result) == ("Failed", None)
    assert broken.compile_result.return_code == 1 and "error" in broken.compile_result.stderr


def test_files_go_in_and_are_fetched(run_code):
    data = bytes(range(256))
    files = {"in/data.bin": base64.encodebytes(data).decode(), "skipped": None}
    files["helper.py"] = base64.b64encode(b"STEP = -1").decode()
    code = (
        "from helper import STEP\nopen('out', 'wb').write(open('in/data.bin', 'rb').read()[::STEP])"
    )
    reply = run_code(code, files=files, fetch_files=["out", "absent"])
    assert {name: base64.b64decode(text) for name, text in reply.files.items()} == {
        "out": data[::-1]
    }


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"language": "java"}, "java"),
        ({"run_timeout": 0}, "run_timeout"),
        ({"files": {"a": "?"}}, "base64"),
        ({"files": {"a": "", "a/b": ""}}, "a/b"),
    ],
)
def test_a_bad_request_is_refused_by_name(url, fields, named):
    reply = requests.post(f"{url}/run_code", json={"code": "", "language": "python", **fields})
    assert reply.status_code == 422 and named in reply.json()["detail"]


def test_verl_scores_with_nothing_changed_but_the_url(verl, url, add_solution):
    def score(code, ground_truth, megabytes=1024):
        return verl("reward_score").default_compute_score(
            "codecontests",
            f"```python\n{code}\n```",
            json.dumps(ground_truth),
            sandbox_fusion_url=f"{url}/run_code",
            memory_limit_mb=megabytes,
        )

    stdin = {"inputs": ["1 2", "20 22"], "outputs": ["3", "42"]}
    assert [score(code, stdin) for code in (add_solution, "print(3)", "(")] == [1.0, 0.5, 0.0]
    allocating_program = f"bytearray(64 << 20)\n{add_solution}"
    assert (score(allocating_program, stdin, 128), score(allocating_program, stdin, 16)) == (
        1.0,
        0.0,
    )
    calls = {"inputs": ["1\n2", "2\n2"], "outputs": ["3", "4"], "fn_name": "f"}
    asserts = {"assert_case": ["assert f(1, 2) == 3", "assert f(2, 2) == 4"]}
    for ground_truth in (calls, asserts):
        assert [score(f"def f(a, b): return a {sign} b", ground_truth) for sign in "+*-"] == [
            1,
            0.5,
            0,
        ]


def test_verl_distinguishes_the_failures(verl, url):
    code = "import time\nn = int(input())\ntime.sleep(n)\nprint(1 // n)"
    results, _ = verl("reward_score.sandbox_fusion.utils").check_correctness(
        f"{url}/run_code", {"inputs": ["1", "2", "0", "99"], "outputs": ["1"] * 4}, code
    )
    assert results == [True, False, -2, -3]


def test_verl_finds_compute_score_by_its_configured_path(verl):
    load = verl("import_utils").load_extern_object
    assert load("pkg://gradebox", "compute_score") is gradebox.compute_score


def test_a_token_travels_in_the_url(start_server, run_code):
    with start_server(token="a-secret-token") as url:
        assert (
            run_code("", endpoint=url.replace("//", "//verl:a-secret-token@")).status == "Success"
        )
        for refused in (url, url.replace("//", "//verl:wrong@")):
            with pytest.raises(Exception, match="401"):
                run_code("", endpoint=refused)


def test_overload_is_the_one_status_that_verl_retries(start_server):
    infinite_loop = {"code": "while True: pass", "language": "python", "run_timeout": 60}
    with ThreadPoolExecutor(6) as threads, start_server("--jobs", "1", "--queue", "1") as url:
        # The accepted requests are abandoned, which frees the worker.
        post = [
            threads.submit(requests.post, f"{url}/run_code", json=infinite_loop, timeout=3)
            for _ in range(6)
        ]
        answered = [sent.result() for sent in as_completed(post) if sent.exception() is None]
        assert answered and {reply.status_code for reply in answered} == {504}
