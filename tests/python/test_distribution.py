"""The installed package: its licences, precompiled modules and index page."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

ROOT = Path(__file__).parents[2]


def find_links(markdown):
    return re.findall(r"\]\(([^)]*)\)", markdown)


def test_the_embedded_licenses_are_declared_and_installed():
    package = distribution("gradebox")
    assert {"Apache-2.0", "Python-2.0"} <= set(package.metadata["License-Expression"].split())
    assert "LICENSES-EMBEDDED.txt" in package.metadata.get_all("License-File")
    text = package.read_text("licenses/LICENSES-EMBEDDED.txt")
    assert all(name in text for name in ("CPython", "numpy", "wasmtime v", "pyo3 v"))
    assert "proptest v" not in text


def test_the_first_run_on_an_empty_cache_compiles_no_interpreter(tmp_path):
    environment = {**os.environ, "GRADEBOX_CACHE": str(tmp_path / "cache")}
    for source in ("print(6 * 7)", "import numpy; print(numpy.int64(42))"):
        (tmp_path / "main.py").write_text(source)
        command = [sys.executable, "-m", "gradebox", "run", tmp_path / "main.py"]
        process = subprocess.run(command, env=environment, input=b"", capture_output=True)
        assert (process.stdout, process.stderr) == (b"42\n", b"")
    assert len(list(tmp_path.glob("cache/compiled/*.cwasm"))) == 2


def test_the_package_page_has_no_relative_link():
    page = distribution("gradebox").read_text("METADATA")
    assert "# gradebox" in page
    assert [link for link in find_links(page) if not link.startswith("https://")] == []


def test_a_release_links_the_package_page_to_files_that_exist(tmp_path):
    (tmp_path / "bindings/python").mkdir(parents=True)
    for name in ("pyproject.toml", "bindings/python/README.md"):
        shutil.copy(ROOT / name, tmp_path / name)
    command = [ROOT / "scripts/link-package-page", "https://example.org/gradebox", "v1"]
    subprocess.run(command, cwd=tmp_path, check=True)
    base = "https://example.org/gradebox/blob/v1/"
    links = find_links((tmp_path / "bindings/python/README.md").read_text())
    assert len(links) >= 5
    assert all((ROOT / link.removeprefix(base)).is_file() for link in links)
    assert f'Changelog = "{base}CHANGELOG.md"' in (tmp_path / "pyproject.toml").read_text()
