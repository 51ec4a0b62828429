"""Thread traces of AMD GPU kernels, from Python.

    import att_launch  # before torch, or whatever starts the GPU runtime

    with att_launch.trace("gemm") as t:
        run()
    print(t.bundle, max(t.instructions, key=lambda row: row.stall))

Once imported, the tool starts with the runtime, and traces only what is asked for.
`profile` runs another application. `report`, `diff`, `view`, `export` and `table` read, and need no GPU.
"""

from ._commands import diff, export, profile, report, view
from ._error import Error
from ._library import version as _version
from ._tables import table
from ._traces import Instruction, Trace, read_instructions
from ._tracing import Tracing, configure, record, region, trace, traces

__version__ = _version()

__all__ = [
    "Error",
    "Instruction",
    "Trace",
    "Tracing",
    "configure",
    "diff",
    "export",
    "profile",
    "read_instructions",
    "record",
    "region",
    "report",
    "table",
    "trace",
    "traces",
    "view",
]
