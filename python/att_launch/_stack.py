"""Does for this process what the launcher does about the known faults of an application's ROCm."""

import ctypes
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

_VARIABLES = ("HSA_TOOLS_DISABLE_REGISTER", "ROCPROFILER_QUEUE_INTERPOSITION", "ROCPROFILER_SQTT_FORCE_HSA")
_ROCTX = "librocprofiler-sdk-roctx.so"


def adapt(launcher: Path, library: Path, flags: list[str]) -> None:
    """Takes over what `att-launch env` would set for this Python with those flags, and its warnings."""
    # The application's preloaded libraries were not made for the launcher.
    variables = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    variables["PYTHONPATH"] = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    # This spares it unpacking a copy of its own.
    variables["ATT_LAUNCH_TOOL_LIBRARY"] = os.fspath(library)
    command = [os.fspath(launcher), "env", "--json", *flags, "--", sys.executable]
    try:
        ended = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=variables, check=True
        )
        answer = json.loads(ended.stdout)
    except (OSError, ValueError, subprocess.CalledProcessError) as cause:
        warnings.warn(f"att_launch could not check this ROCm for known faults: {cause}", stacklevel=3)
        return
    for name in answer["variables"].keys() & _VARIABLES:
        os.environ.setdefault(name, answer["variables"][name])
    has_roctx = _ROCTX in os.environ.get("LD_PRELOAD", "")
    for warning in answer["warnings"]:
        if not (has_roctx and warning["code"] == "roctx_not_found"):
            warnings.warn(f"{warning['message']} ({warning['hint']})", stacklevel=3)
    if not has_roctx and (roctx := answer["variables"].get("LD_PRELOAD")):
        # As good as a preload for the libraries that are imported from now on.
        ctypes.CDLL(roctx, mode=ctypes.RTLD_GLOBAL)
