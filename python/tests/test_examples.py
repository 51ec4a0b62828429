"""The examples, by the commands that they give for a machine without a GPU."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/python"


def test_the_triton_example_explains_the_trace(command: list[str], slow: Path) -> None:
    example = [sys.executable, EXAMPLES / "trace_triton.py"]
    printed = subprocess.check_output([*command, "replay", slow, "--", *example], text=True)
    assert "memory latency" in printed and "cycles stalled  s_waitcnt" in printed
    assert Path(printed.rpartition("The page: ")[2].strip()).is_file()


def test_the_pytorch_example_lists_the_top_kernels(command: list[str], slow: Path) -> None:
    example = [sys.executable, EXAMPLES / "profile_pytorch.py"]
    printed = subprocess.check_output([*example, *command, "replay", "--as-recorded", slow], text=True)
    assert "memory_latency    synthetic_gemm" in printed and "longest in " in printed


def test_the_gate_fails_only_for_the_slower_kernel(command: list[str], slow: Path, tuned: Path) -> None:
    def gate(now: Path) -> subprocess.CompletedProcess[str]:
        benchmark = shlex.join([*command, "replay", "--as-recorded", str(now)])
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", EXAMPLES / "test_speed.py"],
            env={**os.environ, "BASELINE": str(tuned), "BENCHMARK": benchmark},
            stdout=subprocess.PIPE,
            text=True,
        )

    assert gate(tuned).returncode == 0
    failed = gate(slow)
    assert failed.returncode == 1 and "synthetic_gemm: +" in failed.stdout
