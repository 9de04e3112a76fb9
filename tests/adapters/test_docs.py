"""The examples in docs/adapters.md."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/adapters.md").read_text()
EXAMPLES = re.findall(r"^```python\n(.*?)^```$", PAGE, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_the_example_runs(index):
    exec(EXAMPLES[index], {})
