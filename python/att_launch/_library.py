"""The C API of att_launch.h, through ctypes."""

import ctypes
import os
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_uint64
from pathlib import Path

from ._error import Error
from ._launcher import LAUNCHER
from ._stack import adapt
from ._wheels import name_sdk

LIBRARY = Path(__file__).with_name("libatt_launch.so")


class CTrace(ctypes.Structure):
    """att_trace_t."""

    _fields_ = (
        ("size", c_size_t),
        ("request", c_uint64),
        ("dispatch_id", c_uint64),
        ("launch", c_uint64),
        ("bytes", c_uint64),
        ("file_count", c_uint32),
        ("complete", c_uint32),
        ("kernel", c_char_p),
        ("label", c_char_p),
        ("folder", c_char_p),
        ("bundle", c_char_p),
        ("stats_csv", c_char_p),
    )


_SIGNATURES: dict[str, tuple[type, list[type]]] = {
    "att_version": (c_char_p, []),
    "att_last_error": (c_char_p, []),
    "att_last_error_code": (c_char_p, []),
    "att_set_option": (c_int, [c_char_p, c_char_p]),
    "att_configure": (c_int, []),
    "att_trace_next": (c_int, [c_char_p, c_uint64, c_char_p, POINTER(c_uint64)]),
    "att_cancel": (c_int, [c_uint64]),
    "att_region_begin": (c_int, [c_char_p, c_char_p, POINTER(c_uint64)]),
    "att_region_end": (c_int, [c_uint64]),
    "att_wait": (c_int, [c_uint64, c_int64]),
    "att_trace_count": (c_size_t, []),
    "att_trace_get": (c_int, [c_size_t, POINTER(CTrace)]),
    "att_trace_file": (c_char_p, [c_size_t, c_uint32]),
    "att_decode": (c_int, [c_uint64]),
}


def _is_the_command() -> bool:
    """Whether this process is about to become the launcher, whose application may have another ROCm."""
    if sys.argv[:1] == ["-m"]:
        return sys.orig_argv[-len(sys.argv)] == "att_launch"
    return any(Path(program).name == LAUNCHER.name for program in sys.argv[:1])


def _load() -> ctypes.CDLL:
    # Only one copy can trace a process, so one that is injected is the one to talk to.
    lists = (os.environ.get(name, "") for name in ("ROCP_TOOL_LIBRARIES", "LD_PRELOAD"))
    injected = (entry for entries in lists for entry in entries.split(":"))
    path = next((entry for entry in injected if Path(entry).name == LIBRARY.name), str(LIBRARY))
    if not _is_the_command():
        name_sdk()
        # The runtime may start with no call of configure(). Without a driver it will not start at all.
        if path == str(LIBRARY) and any(map(os.path.exists, ("/dev/kfd", "/dev/dxg"))):
            adapt(LIBRARY, [])
    # The runtime looks for a global rocprofiler_configure as it starts, and then loads its own SDK.
    loaded = ctypes.CDLL(path, mode=ctypes.RTLD_GLOBAL)
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()


def check(status: int) -> None:
    """Raises the calling thread's last error, unless the status is success."""
    if status != 0:
        raise Error(library.att_last_error_code().decode(), library.att_last_error().decode())


def version() -> str:
    return str(library.att_version().decode())
