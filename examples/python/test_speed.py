"""A test that fails when a kernel has become slower than in a baseline, beyond noise and by over 5%.

    att-launch profile --passes 1 --output baseline -- python triton_gemm.py   # once, on the good commit
    pytest test_speed.py

Without a GPU every line here runs, and BENCHMARK's command takes the place of triton_gemm.py:

    att-launch demo --output slow && att-launch demo --tuned --output tuned
    BASELINE=tuned BENCHMARK="att-launch replay --as-recorded slow" pytest test_speed.py   # fails
"""

import os
import shlex
import sys
from pathlib import Path

import att_launch

BASELINE = os.environ.get("BASELINE", "baseline")
BENCHMARK = shlex.split(os.environ.get("BENCHMARK", "")) or [
    sys.executable,
    str(Path(__file__).with_name("triton_gemm.py")),
]


def test_the_gemm_is_no_slower(tmp_path: Path) -> None:
    # One pass takes only the times, which neither a thread trace nor counters disturb.
    now = att_launch.profile(BENCHMARK, output=tmp_path / "now", passes=1)
    # If the runs cannot be compared, or one lacks the kernel, this raises.
    compared = att_launch.diff(BASELINE, now["root"], run=True, kernel="gemm", fail_above=5)["run"]
    assert compared is not None
    slower = [
        f"{each['name']}: {each['percent']:+.1f}%" for each in compared["kernels"] if each["regression"]
    ]
    assert not slower
