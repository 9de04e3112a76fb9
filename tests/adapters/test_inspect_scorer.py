"""`run_tests` in an evaluation of Inspect AI's, with a scripted model."""

import json

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from gradebox.adapters.inspect_scorer import run_tests

PROBLEM = {"task_id": "inc", "entry_point": "f", "tests": ["assert f(1) == 2", "assert f(2) == 3"]}
CORRECT = "Here it is:\n```python\ndef f(n): return n + 1\n```"
HALF_CORRECT = "```python\ndef f(n): return 2\n```"


def evaluate_replies(samples, scorer):
    """Evaluates a model whose reply is the sample's input, and returns the log."""

    def create_output(messages, *_):
        output = ModelOutput.from_content("scripted", messages[-1].text)
        # Without this, the mock downloads a tokenizer to count tokens.
        output.usage = ModelUsage()
        return output

    model = get_model("mockllm/model", custom_outputs=create_output)
    [log] = inspect_ai.eval(inspect_ai.Task(samples, scorer=scorer), model=model)
    return log


@pytest.mark.parametrize("partial, expected_accuracy", [(False, 0.5), (True, 0.75)])
def test_the_problem_is_in_a_samples_metadata(partial, expected_accuracy):
    samples = [
        Sample(CORRECT, metadata=PROBLEM),
        Sample(HALF_CORRECT, metadata={"problem": PROBLEM}),
    ]
    log = evaluate_replies(samples, run_tests(partial=partial))
    assert log.results.scores[0].metrics["accuracy"].value == expected_accuracy
    [score] = log.samples[1].scores.values()
    assert score.metadata["verdict"] == "wrong_answer"


def test_the_problem_is_found_by_the_samples_id(tmp_path):
    (tmp_path / "problems.jsonl").write_text(json.dumps(PROBLEM))
    scorer = run_tests(tmp_path / "problems.jsonl", time_limit=1)
    log = evaluate_replies([Sample(CORRECT, id="inc")], scorer)
    assert [score.value for score in log.samples[0].scores.values()] == ["C"]


def test_a_broken_problem_is_an_error_and_not_a_score():
    log = evaluate_replies([Sample(CORRECT, metadata={"test": "assert f("})], run_tests())
    assert log.status == "error" and "could not grade" in log.error.message
