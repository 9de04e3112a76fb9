"""A program that needs 70% of its time limit on native CPython passes in the guest.

The native times are those that `benches/heavy.py --record` took on the benchmark machine. Fuel is
the same everywhere, so this holds or fails on any machine and under any load.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
import heavy  # noqa: E402

NATIVE_SECONDS_BY_CASE = json.loads(heavy.NATIVE_SECONDS.read_text())


@pytest.fixture(scope="module")
def charge_ratios():
    """Maps each program to its charged time over its native time, or None if it fails."""
    ratios = {}
    for case in (case for group in heavy.MEASURED_GROUPS for case in heavy.list_cases(group)):
        limit = f"{NATIVE_SECONDS_BY_CASE[case.name] / heavy.MIN_PASSING_FRACTION * 1000:.0f}ms"
        command = [os.environ["GRADEBOX_BIN"], "run", case.program, "--json", "--time-limit", limit]
        process = subprocess.run(
            [*command, *heavy.LIMIT_FLAGS], input=case.stdin, capture_output=True
        )
        result = json.loads(process.stdout)
        ratios[case.name] = (
            result["time"] / NATIVE_SECONDS_BY_CASE[case.name] if process.returncode == 0 else None
        )
    return ratios


def test_every_program_passes_with_its_native_time_as_70_percent_of_the_limit(charge_ratios):
    assert len(charge_ratios) > 50
    assert [name for name, ratio in charge_ratios.items() if ratio is None] == []


def test_the_median_charge_is_close_to_the_native_time(charge_ratios):
    """The benchmark machine is slower than the one whose real programs set the fuel per second."""
    assert statistics.median(filter(None, charge_ratios.values())) > 0.55
