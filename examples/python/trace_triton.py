"""Traces one warm launch of a Triton kernel, and says what limits it and where it stalls.

    python trace_triton.py                                 # on a GPU
    att-launch replay att-demo -- python trace_triton.py   # without one, after `att-launch demo`

Without a GPU, the import of triton_gemm.py is the one line that does not run.
"""

import os

import att_launch  # before torch, which starts the GPU runtime

if "ATT_REPLAY_LIBRARY" in os.environ:
    from replayed_gemm import gemm
else:
    from triton_gemm import gemm

for _ in range(5):
    gemm()
with att_launch.trace("gemm") as traced:
    gemm()

report = att_launch.report(traced)
print(report["bound"]["summary"])
for finding in report["findings"][:1]:
    print(f"Try: {finding['advice']}")
for row in sorted(traced.instructions, key=lambda row: row.stall, reverse=True)[:3]:
    print(f"{row.stall:>10,} cycles stalled  {row.text}  {row.source}")
print("The page:", att_launch.view(traced)["output"])
