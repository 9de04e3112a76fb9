"""`CodeEval` as a metric of Hugging Face's `evaluate`."""

import evaluate
import pytest

import gradebox
from gradebox.adapters import code_eval

CHECK = "def check(candidate):\n    assert candidate(4) == 8\ncheck(double)"


def test_it_loads_as_a_metric_and_returns_pass_at_k_with_each_result():
    pass_at_k, results = evaluate.load(code_eval.__file__).compute(
        references=["assert add(2, 3) == 5", CHECK],
        predictions=[
            ["def add(a, b): return a * b", "def add(a, b): return a + b"],
            ["def double(n): return 2 * n", "while True: pass", "import os; os._exit(0)"],
        ],
        k=[1, 2, 3],
        num_workers=2,
        timeout=0.05,
    )
    assert pass_at_k == pytest.approx({"pass@1": 5 / 12, "pass@2": 5 / 6})
    expected = {"task_id": 0, "passed": True, "result": "passed", "completion_id": 1}
    assert results[0][1] == (1, expected)
    descriptions = [result["result"].partition(":")[0] for _, result in results[1]]
    assert descriptions == ["passed", "timed out", "failed"]


def test_batches_accumulate_and_a_broken_test_is_an_error():
    metric = code_eval.CodeEval()
    for factor in 2, 3:
        metric.add_batch(references=[CHECK], predictions=[[f"def double(n): return {factor} * n"]])
    assert metric.compute()[0] == {"pass@1": 0.5}
    with pytest.raises(gradebox.GradingError):
        metric.compute(references=["assert f("], predictions=[["pass"]])
