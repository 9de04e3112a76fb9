"""A few steps of GRPO with TRL, on a CPU, with gradebox as the reward.

    pip install -r examples/rl/requirements.txt
    python examples/rl/grpo.py

The model is so small, and the tasks so easy, that some rollouts pass and some fail from the start.
"""

import argparse
import tempfile
from collections.abc import Callable
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import gradebox

TASKS: dict[str, Callable[[int], int]] = {
    "n plus one": lambda n: n + 1,
    "n times three": lambda n: n * 3,
    "the square of n": lambda n: n * n,
    "n minus two": lambda n: n - 2,
}


def row(task: str, answer: Callable[[int], int]) -> dict[str, Any]:
    """A problem whose prompt is code, which the model continues."""
    return {
        "prompt": f'def f(n):\n    """Return {task}."""\n    return',
        "entry_point": "f",
        "tests": [{"args": [n], "expected": answer(n)} for n in (0, 2, 7, -5)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="A few steps of GRPO with gradebox's reward.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as output_directory:
        config = GRPOConfig(
            output_dir=output_directory,
            max_steps=args.steps,
            num_generations=4,
            per_device_train_batch_size=16,
            max_completion_length=5,
            learning_rate=1e-5,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        )
        trainer = GRPOTrainer(
            model=args.model,
            args=config,
            train_dataset=Dataset.from_list([row(*task) for task in TASKS.items()]),
            reward_funcs=gradebox.reward_function(time_limit=1),
        )
        trainer.train()
    for entry in trainer.state.log_history:
        if "reward" in entry:
            print(f"step {entry['step']}: mean reward {entry['rewards/gradebox/mean']:.2f}")


if __name__ == "__main__":
    main()
