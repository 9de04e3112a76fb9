"""Which field of a sample is graded, and when its program is assembled."""

import asyncio
import json
import subprocess
import sys

import pytest

import gradebox


def test_a_reference_beside_a_completion_needs_a_sample_field(add, add_solution):
    pairs = [(add, {"solution": add_solution, "completion": "print(0)"})]
    with pytest.raises(
        ValueError, match=r"pairs\[0\]: .*`solution` and `completion`.*sample_field"
    ):
        gradebox.grade_many(pairs)
    with pytest.raises(ValueError, match="has no field 'response'"):
        gradebox.grade_many(pairs, sample_field="response")
    assert gradebox.grade_many(pairs, sample_field="solution")[0].passed
    [grade] = asyncio.run(gradebox.agrade_many(pairs, sample_field="completion"))
    assert grade.verdict == "wrong_answer"


@pytest.mark.parametrize(("field", "passed"), [("solution", True), ("completion", False)])
def test_load_samples_takes_a_sample_field(add, add_solution, tmp_path, field, passed):
    problems, samples = tmp_path / "problems.jsonl", tmp_path / "samples.jsonl"
    problems.write_text(json.dumps(add))
    samples.write_text(
        json.dumps({"task_id": "add", "solution": add_solution, "completion": "print(0)"})
    )
    with pytest.raises(ValueError, match="sample_field"):
        gradebox.load_samples(problems, samples)
    pairs = gradebox.load_samples(problems, samples, sample_field=field)
    assert gradebox.grade_many(pairs)[0].passed == passed


def test_a_small_memory_limit_needs_a_unit():
    with pytest.raises(ValueError, match="write 256MiB"):
        gradebox.run("", memory_limit=256)


def test_a_batch_does_not_hold_a_copy_of_the_prompt_for_each_completion():
    script = """
import resource, gradebox
def get_peak_mib():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
problem = {"prompt": "#" + "x" * (1 << 20) + "\\ndef f():\\n", "tests": ["assert f() == 1"]}
pair = (problem, {"completion": "    return 1"})
gradebox.grade_many([pair])
before = get_peak_mib()
assert all(grade.passed for grade in gradebox.grade_many([pair] * 500))
print(get_peak_mib() - before)
"""
    growth_mib = int(subprocess.check_output([sys.executable, "-c", script]))
    assert growth_mib < 250


def test_load_samples_shares_the_prompt_and_repeated_fields(run_python, tmp_path):
    prompt = "#" + "x" * (1 << 20) + "\ndef f():\n"
    problems, samples = tmp_path / "problems.jsonl", tmp_path / "samples.jsonl"
    problems.write_text(
        json.dumps({"task_id": "t", "prompt": prompt, "tests": ["assert f() == 1"]})
    )
    row = {"task_id": "t", "completion": ["    return 1"] * 300, "messages": [{"content": prompt}]}
    samples.write_text(json.dumps(row))
    script = f"""
import pickle, gradebox
def read_peak_mib():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
before_mib = read_peak_mib()
pairs = gradebox.load_samples({str(problems)!r}, {str(samples)!r})
assert len(pairs) == 300 and read_peak_mib() - before_mib < 100
problem, sample = pairs[0]
assert sample["solution"] == (problem.prompt + "    return 1").encode()
assert pickle.loads(pickle.dumps(sample)) == dict(sample) == sample | {{}}
sample["messages"].clear()
assert len(pairs[1][1]["messages"]) == 1
sample["solution"] = "def f(): return 2"
assert [grade.passed for grade in gradebox.grade_many(pairs[:2])] == [False, True]
"""
    run_python(script)
