"""Traces one launch after a warm-up, and prints the instructions that stalled longest.

    pip install att_launch-*.whl
    att-launch replay CAPTURE -- python harness.py OUTPUT

The replay runtime stands in for the GPU. On one, run() calls your Triton or PyTorch kernel, and
`import att_launch` comes before `import torch`.
"""

import ctypes
import os
import sys

import att_launch

gpu = ctypes.CDLL(os.environ["ATT_REPLAY_LIBRARY"])


def run() -> None:
    gpu.att_replay_launch(0, 0)


att_launch.configure(output=sys.argv[1] if len(sys.argv) > 1 else None)

for _ in range(5):
    run()
with att_launch.trace("gemm", label="steady") as t:
    run()

print(f"{t.traces[0].label}: launch {t.traces[0].launch} of {t.traces[0].kernel}: {t.bundle}")
for row in sorted(t.instructions, key=lambda row: row.stall, reverse=True)[:3]:
    print(f"{row.stall:>10,} cycles stalled  {row.text}")
