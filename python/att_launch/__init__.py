"""Thread traces of AMD GPU kernels, from Python.

    import att_launch  # before torch, or whatever starts the GPU runtime

    with att_launch.trace("gemm") as t:
        run()
    print(t.bundle, max(t.instructions, key=lambda row: row.stall))

Once imported, the tool starts with the runtime, and traces only what is asked for.
"""

from ._library import Error
from ._library import version as _version
from ._report import report
from ._results import Instruction, Trace, read_instructions
from ._tracing import Tracing, configure, record, region, trace, traces

__version__ = _version()

__all__ = [
    "Error",
    "Instruction",
    "Trace",
    "Tracing",
    "configure",
    "read_instructions",
    "record",
    "region",
    "report",
    "trace",
    "traces",
]
