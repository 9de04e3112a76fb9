"""Repositories: graded as diffs or file sets, and as a model's tools."""

import inspect
import json

import pytest

import gradebox

REPOSITORY = {
    "task_id": "double",
    "prompt": "Fix double.",
    "files": {"core.py": "def double(n):\n    return n + 2\n"},
    "visible_tests": {"test_a.py": "from core import double\nassert double(3) == 6"},
    "hidden_tests": {"test_b.py": "from core import double\nassert double(5) == 10"},
}
DIFF = "--- a/core.py\n+++ b/core.py\n@@ -2 +2 @@\n-    return n + 2\n+    return n * 2\n"
FILES = {"core.py": "def double(n): return 2 * n"}


def test_every_interface_grades_diffs_and_file_sets(add, tmp_path, url):
    assert gradebox.grade(REPOSITORY, DIFF).passed and gradebox.grade(REPOSITORY, FILES).passed
    assert all(gradebox.Client(url).grade(REPOSITORY, it).passed for it in (DIFF, FILES))
    rows = [{"files": FILES}, {"patch": DIFF}, {"files": {"core.py": None}}]
    (tmp_path / "problems.jsonl").write_text(json.dumps(REPOSITORY))
    lines = (json.dumps({"task_id": "double", **row}) for row in rows)
    (tmp_path / "samples.jsonl").write_text("\n".join(lines))
    problems = gradebox.load_problems(tmp_path / "problems.jsonl")
    loaded = gradebox.load_samples(problems, tmp_path / "samples.jsonl")
    for pairs in [(REPOSITORY, row) for row in rows], loaded:
        assert [grade.passed for grade in gradebox.grade_many(pairs)] == [True, True, False]
    assert gradebox.reward_function()([f"```diff\n{DIFF}```"], problem=[REPOSITORY]) == [1.0]
    with pytest.raises(TypeError, match="no repository"):
        gradebox.grade(add, FILES)


def test_a_model_edits_a_repository_with_tools_and_a_trainer_forks_its_episode():
    env = gradebox.RepositoryToolEnv()
    assert env.reset(**REPOSITORY) is None
    assert "test_a.py" in env.list_files() and "2\t    return n + 2" in env.read_file("core.py")
    env.write_file("notes", "")
    env.edit_file("core.py", "+", "*")
    env.delete_file("notes")
    assert "42" in env.run("import core; print(core.double(21))") and "1 of 1" in env.test()
    forks = [env.fork(), env.fork(3)]
    for fork in forks:
        fork.submit()
    assert [it.get_reward() for it in (*forks, env)] == [1.0, 0.0, 0.0]
    for name, method in inspect.getmembers(env, inspect.ismethod):
        assert name != "fork"
        if not name.startswith("_") and name != "reset":
            assert all(f"{it}: " in method.__doc__ for it in inspect.signature(method).parameters)
