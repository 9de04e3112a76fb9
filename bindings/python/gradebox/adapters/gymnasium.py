"""A Gymnasium environment for any scenario. It needs the extra `gymnasium`."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium

from ..env import Env

ENV_ID = "gradebox/Env-v0"
# The sampled value of a field whose schema has neither `enum` nor `default`, by its type.
EMPTY_VALUES = {
    "array": [],
    "boolean": False,
    "integer": 0,
    "number": 0,
    "object": {},
    "string": "",
}


class JsonSpace(gymnasium.Space[Any]):
    """JSON values. `schema`, a JSON Schema, describes them and may be empty."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        super().__init__()
        self.schema = schema

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> dict[str, Any]:
        """Returns an object with the required fields. Only an `enum` gives a random value."""
        if mask is not None or probability is not None:
            raise ValueError("JsonSpace takes no mask or probability")
        properties = self.schema.get("properties", {})
        names = self.schema.get("required", [])
        return {name: self._sample_field(properties.get(name, {})) for name in names}

    def contains(self, x: Any) -> bool:
        """Checks the required fields of an object. The environment validates the rest."""
        if self.schema.get("type") != "object":
            return x is None or isinstance(x, dict | list | str | int | float)
        return isinstance(x, dict) and all(name in x for name in self.schema.get("required", []))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, JsonSpace) and other.schema == self.schema

    def __repr__(self) -> str:
        return f"JsonSpace({', '.join(self.schema.get('properties', []))})"

    def _sample_field(self, schema: Mapping[str, Any]) -> Any:
        if choices := schema.get("enum"):
            return choices[self.np_random.integers(len(choices))]
        return copy.deepcopy(schema.get("default", EMPTY_VALUES.get(str(schema.get("type")))))


class GymnasiumEnv(gymnasium.Env[Any, Any]):
    """Wraps `gradebox.Env(scenario, **arguments)`. Actions and observations are plain JSON values."""

    def __init__(self, scenario: str | None = None, **arguments: Any) -> None:
        self._env = Env(scenario, **arguments)
        self.action_space = JsonSpace(self._env.scenario["action_schema"])
        self.observation_space = JsonSpace(self._env.scenario["observation_schema"])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options` may have `difficulty`, `task_id` and the scenario's own options."""
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(1 << 32))
        options = dict(options or {})
        selection = {name: options.pop(name, None) for name in ("difficulty", "task_id")}
        return self._env.reset(seed, options=options, **selection), {"seed": seed}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        step = self._env.step(action)
        is_terminated = step.done and not step.truncated
        return step.observation, step.reward, is_terminated, step.truncated, step.info


gymnasium.register(ENV_ID, entry_point=f"{__name__}:GymnasiumEnv")
