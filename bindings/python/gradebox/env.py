"""Environments that run in this process."""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import GradeOptions, check_list, check_type, to_json
from .datasets import Path, ProblemSet, to_absolute_path, to_problem_set
from .results import Step

if TYPE_CHECKING:
    from typing_extensions import Unpack

TASK_SCENARIOS = ("code", "repository", "interpreter")


class Env:
    """Runs one episode at a time of a built-in scenario, or of one of `script`.

    All other arguments except `packages` apply only to `code`, `repository` and `interpreter`.
    `problems` is a path, a `ProblemSet`, a row or a list of rows; the default is a built-in set.
    The default scenario is the first of those three that has a problem. Nothing is stored.
    """

    def __init__(
        self,
        scenario: str | None = None,
        *,
        script: Path | None = None,
        problems: Path | ProblemSet | Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None,
        partial: bool = False,
        max_rounds: int | None = None,
        **options: Unpack[GradeOptions],
    ) -> None:
        name = "" if scenario is None else check_type("scenario", scenario, str)
        native_options = _native.Options(dict(options))
        has_tasks = script is None and name.lower() in ("", *TASK_SCENARIOS)
        if has_tasks:
            for option in ("all_tests", "keep_going", "trace"):
                if options.get(option):
                    raise ValueError(f"{option} is set by each action and by partial, not by Env")
            self._environments = _native.task_environments(
                _load_problem_set(problems), partial, max_rounds, native_options
            )
        else:
            arguments = {
                "problems": problems,
                "partial": partial,
                "max_rounds": max_rounds,
                **options,
            }
            for option, value in arguments.items():
                if option != "packages" and value is not None and value is not False:
                    raise ValueError(f"{option} applies only to {', '.join(TASK_SCENARIOS)}")
            self._environments = (
                _load_lab()
                if script is None
                else _load_script(to_absolute_path("script", script), native_options)
            )
        try:
            #: The fields `name`, `description`, `difficulties` and both schemas of the scenario.
            self.scenario: dict[str, Any] = json.loads(self._environments.scenario(name))
        except ValueError as error:
            if has_tasks:
                raise ValueError(f"problems has no task for the scenario {name!r}") from None
            other_names = TASK_SCENARIOS if script is None else ()
            raise ValueError(", ".join([str(error), *other_names])) from None
        #: The seed of the current episode.
        self.seed: int | None = None
        self._episode: _native.Episode | None = None
        # The episode at the start of each round. The list is shared with no fork.
        self._rounds: list[_native.Episode] = []

    def reset(
        self,
        seed: int | None = None,
        *,
        difficulty: str | None = None,
        task_id: str | int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Any:
        """Starts an episode and returns its first observation. The default seed is random."""
        task = self._environments.reset(self.scenario["name"], seed, difficulty, task_id, options)
        return self._commit_reset(*task.wait())

    async def areset(
        self,
        seed: int | None = None,
        *,
        difficulty: str | None = None,
        task_id: str | int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Any:
        """`reset` for asyncio."""
        from ._asyncio import await_task

        task = self._environments.reset(self.scenario["name"], seed, difficulty, task_id, options)
        return self._commit_reset(*await await_task(task))

    def step(self, action: Mapping[str, Any]) -> Step:
        """Applies `action`. If this raises or is interrupted, the episode is unchanged."""
        before = self._get_episode()
        return self._commit_step(before, *before.step(action).wait())

    async def astep(self, action: Mapping[str, Any]) -> Step:
        """`step` for asyncio."""
        from ._asyncio import await_task

        before = self._get_episode()
        return self._commit_step(before, *await await_task(before.step(action)))

    def fork(self, round_number: int | None = None) -> Env:
        """Returns an independent copy of the episode, as it is now or was at `round_number`."""
        episode = self._get_episode()
        if round_number is not None:
            if not 0 <= check_type("round_number", round_number, int) <= episode.round_number:
                raise ValueError(
                    f"round_number is {round_number}: expected 0 to {episode.round_number}"
                )
            episode = self._rounds[round_number]
        fork = copy.copy(self)
        fork._episode, fork._rounds = episode, self._rounds[: episode.round_number + 1]
        return fork

    @property
    def observation(self) -> Any:
        """The latest observation."""
        return json.loads(self._get_episode().observation)

    @property
    def done(self) -> bool:
        """Whether the episode is over."""
        return self._get_episode().done

    @property
    def total_reward(self) -> float:
        """The sum of the episode's rewards."""
        return self._get_episode().total_reward

    def __repr__(self) -> str:
        return f"<Env {self.scenario['name']!r}, seed {self.seed}>"

    def _get_episode(self) -> _native.Episode:
        if self._episode is None:
            raise RuntimeError("there is no episode yet: call reset first")
        return self._episode

    def _commit_reset(self, episode: _native.Episode, seed: int, observation: str) -> Any:
        self._episode, self._rounds, self.seed = episode, [episode], seed
        return json.loads(observation)

    def _commit_step(self, before: _native.Episode, after: _native.Episode, reply: str) -> Step:
        if self._episode is not before:
            raise RuntimeError("the episode changed during this step: take one step at a time")
        self._episode = after
        if after.round_number > before.round_number:
            self._rounds.append(after)
        return Step(**json.loads(reply))


def _load_problem_set(problems: Any) -> _native.ProblemSet | None:
    if problems is None:
        return None
    if isinstance(problems, ProblemSet | str | os.PathLike):
        return to_problem_set(problems)._set
    rows = [problems] if isinstance(problems, Mapping) else check_list("problems", problems)
    return _native.parse_problems("\n".join(to_json("problems", row) for row in rows), "problems")


@cache
def _load_lab() -> _native.Environments:
    return _native.script_environment(None, _native.Options({})).wait()


def _load_script(path: str, options: _native.Options) -> _native.Environments:
    with open(path, "rb") as file:
        return _native.script_environment((os.path.basename(path), file.read()), options).wait()
