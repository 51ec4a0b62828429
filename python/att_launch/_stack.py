"""Does for this process what the launcher does about the known faults of an application's ROCm."""

import ctypes
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

from ._environment import for_launcher, set_default
from ._launcher import LAUNCHER

_VARIABLES = ("HSA_TOOLS_DISABLE_REGISTER", "ROCPROFILER_QUEUE_INTERPOSITION", "ROCPROFILER_SQTT_FORCE_HSA")
_ROCTX = "librocprofiler-sdk-roctx.so"

_told: set[str] = set()


def adapt(library: Path, flags: list[str]) -> None:
    """Takes over what `att-launch env` would set for this Python with those flags, and its warnings."""
    variables = for_launcher()
    variables["PYTHONPATH"] = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
    # This spares it unpacking a copy of its own.
    variables["ATT_LAUNCH_TOOL_LIBRARY"] = os.fspath(library)
    command = [os.fspath(LAUNCHER), "env", "--json", *flags, "--", sys.executable]
    try:
        ended = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=variables, check=True
        )
        answer = json.loads(ended.stdout)
    except (OSError, ValueError, subprocess.CalledProcessError) as cause:
        warnings.warn(f"att_launch could not check this ROCm for known faults: {cause}", stacklevel=3)
        return
    for name in answer["variables"].keys() & _VARIABLES:
        set_default(name, answer["variables"][name])
    has_roctx = _ROCTX in os.environ.get("LD_PRELOAD", "")
    for warning in answer["warnings"]:
        if warning["message"] not in _told and not (has_roctx and warning["code"] == "roctx_not_found"):
            _told.add(warning["message"])
            warnings.warn(f"{warning['message']} ({warning['hint']})", stacklevel=3)
    for preloaded in answer["variables"].get("LD_PRELOAD", "").split(":"):
        if _ROCTX in preloaded and not has_roctx:
            # As good as a preload for the libraries that are imported from now on.
            ctypes.CDLL(preloaded, mode=ctypes.RTLD_GLOBAL)
