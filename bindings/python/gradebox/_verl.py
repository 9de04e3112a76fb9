"""Reads verl's ground truths, and passes those that are not tests to verl's own scorers."""

from __future__ import annotations

import importlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._native import Problem
from .datasets import ProblemReader

GroundTruth: TypeAlias = str | float | Mapping[str, Any] | Sequence[Any]

# The data sources for which rLLM stores test code as a JSON string.
TEST_CODE_SOURCES = ("kodcode", "humanevalplus")
# The scorer that would run the reply's code outside a sandbox.
CODE_PRESET = "prime_code"


def parse_ground_truth(
    reader: ProblemReader, name: str, data_source: object, ground_truth: object
) -> Problem:
    if data_source in TEST_CODE_SOURCES and isinstance(ground_truth, str):
        if ground_truth.startswith('"'):
            ground_truth = {"test": json.loads(ground_truth)}
    return reader.read(name, ground_truth)


def score_with_verl(
    data_source: object, reply: str, ground_truth: object, preset: str | None
) -> float | None:
    """Returns the score of verl's scorer for `data_source`, or else of the one that `preset` names.

    Returns None if verl is not installed, has no such scorer, or would run the reply's code.
    """
    try:
        scorers = importlib.import_module("verl.utils.reward_score")
    except ImportError:
        return None
    if scorers.resolve_reward_preset(data_source, preset=preset) in (None, CODE_PRESET):
        return None
    result = scorers.default_compute_score(data_source, reply, ground_truth, preset=preset)
    # verl requires the same extra keys in every result of a batch, and a float has none.
    return float(result["score"] if isinstance(result, dict) else result)
