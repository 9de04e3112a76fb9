"""The Python examples of the docs. A page's blocks run in order, and share their names."""

import doctest
import re
import shutil
from contextlib import nullcontext

import pytest
from local_ray import local_cluster

PAGES = [
    "README.md",
    "bindings/python/README.md",
    "docs/getting-started/embedding.md",
    "docs/getting-started/rewards.md",
    "docs/interpreters.md",
    "docs/python-api.md",
    "docs/repositories.md",
    "docs/rl.md",
]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_do_what_they_show(page, examples, url, tmp_path, monkeypatch):
    text = (examples.parent / page).read_text()
    blocks = re.findall(r"^```python\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    assert blocks
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"url": url}
    for block in blocks:
        if ">>>" in block:
            test = doctest.DocTestParser().get_doctest(block, names, page, page, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        elif re.search(r"^(from|import) trl\b", block, re.MULTILINE):
            # It would download and train a model.
            compile(block, page, "exec")
        else:
            with local_cluster(1) if "gradebox.ray" in block else nullcontext():
                exec(block, names)
