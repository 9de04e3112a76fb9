"""No Python module of the guest, its recipe or the bindings is part of an import cycle."""

import graphlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


def build_import_graph(search_path, directory):
    """Maps each file in `directory`, which is relative to `search_path`, to those that it imports.

    Ruff parses the files, because the guest's syntax may be newer than this interpreter's.
    """
    command = [sys.executable, "-m", "ruff", "analyze", "graph", "--isolated", "--preview"]
    options = ["--target-version=py313", "--type-checking-imports", "--detect-string-imports"]
    output = subprocess.check_output(
        [*command, *options, "--min-dots=1", "--config=exclude=[]", directory], cwd=search_path
    )
    return {path: set(imports) - {path} for path, imports in json.loads(output).items()}


def find_cycle(graph):
    """Returns the files of one cycle, each importing the next, or an empty list."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return []


@pytest.mark.parametrize(
    ("search_path", "directory"),
    [("guests/python/lib", "."), ("guests/python", "recipe"), ("bindings/python", "gradebox")],
)
def test_there_is_no_import_cycle(search_path, directory):
    root = REPOSITORY / search_path
    graph = build_import_graph(root, directory)
    sources = {str(path.relative_to(root)) for path in (root / directory).rglob("*.py")}
    assert sources - graph.keys() == set()
    assert any(graph.values())
    cycle = find_cycle(graph)
    assert not cycle, " -> ".join(cycle)


@pytest.mark.parametrize(
    "source",
    [
        "import package.first",
        "from .first import value",
        "from . import value",
        "def load():\n    from . import first",
        "if TYPE_CHECKING:\n    from package.first import Value",
        "importlib.import_module('package.first')",
    ],
)
def test_every_form_of_import_can_close_a_cycle(tmp_path, source):
    package = tmp_path / "package"
    package.mkdir()
    (package / "__init__.py").write_text("from .first import value")
    (package / "first.py").write_text("from . import second")
    (package / "second.py").write_text("")
    assert find_cycle(build_import_graph(tmp_path, "package")) == []
    (package / "second.py").write_text(source)
    assert "package/second.py" in find_cycle(build_import_graph(tmp_path, "package"))
