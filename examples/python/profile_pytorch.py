"""Profiles PyTorch's training steps, and lists the costliest kernels with what limits each.

    python profile_pytorch.py                                            # on a GPU
    python profile_pytorch.py att-launch replay --as-recorded att-demo   # after `att-launch demo`

Without a GPU every line here runs, and the arguments' program takes the place of torch_mlp.py.
"""

import sys
from pathlib import Path

import att_launch

application = sys.argv[1:] or [sys.executable, str(Path(__file__).with_name("torch_mlp.py"))]
profile = att_launch.profile(application, top=3)

for finding in profile["findings"]:
    print(finding["title"])
for kernel in profile["kernels"]:
    print(f"{kernel['share']:6.1%}  {kernel['diagnosis']['bound']['kind']:<16}  {kernel['name'][:80]}")

# pandas.DataFrame(calls) and polars.DataFrame(calls) take this as it is.
calls = att_launch.table(profile["root"], "calls")
print(f"The host spends longest in {calls['name'][0]}: {calls['total_ns'][0] / 1e6:.2f} ms")
print("The page:", profile["page"])
