"""Helps a ROCm that was installed by pip to find its rocprofiler-sdk.

With a tool present, the runtime opens librocprofiler-sdk.so, and aborts if it cannot. Wheels have only
versioned names, or no SDK at all.
"""

import importlib.util
import os
from pathlib import Path

from ._environment import set_default

_VARIABLE = "ROCPROFILER_REGISTER_LIBRARY"
_SDK = "librocprofiler-sdk.so"


def name_sdk() -> None:
    """Names the SDK for the runtime, unless the user has, or the runtime will find one beside itself."""
    specs = (importlib.util.find_spec(package) for package in ("_rocm_sdk_core", "torch"))
    folders = (Path(spec.origin).with_name("lib") for spec in specs if spec and spec.origin)
    runtime = next((folder for folder in folders if any(folder.glob("librocprofiler-register.so*"))), None)
    if runtime is None or (runtime / _SDK).exists():
        return
    for folder in (runtime, Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "lib")):
        if (sdk := folder / f"{_SDK}.1").exists():
            set_default(_VARIABLE, str(sdk))
            return
