"""The analysis, through the launcher."""

import json
import os
import subprocess
from typing import Any

from ._library import LAUNCHER, Error


def report(path: str | os.PathLike[str], *flags: str) -> dict[str, Any]:
    """The object of `att-launch report PATH --json`, with any further flags of that command.

    It needs no GPU. The path is a bundle, a capture root, a profile, a rocprofv3 folder or an archive.
    The result always has `bound` and `findings`, and `run` if other services than thread trace were used.
    """
    # The application's preloaded libraries were not made for the launcher.
    variables = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    command = [os.fspath(LAUNCHER), "report", "--json", os.path.abspath(path), *flags]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=variables, check=False)
    try:
        result: dict[str, Any] = json.loads(ended.stdout)
    except ValueError as cause:
        said = ended.stderr.decode(errors="replace").strip()
        raise Error("launcher_failed", f"att-launch report gave no result: {said}") from cause
    if error := result.get("error"):
        hint = f" ({error['hint']})" if error.get("hint") else ""
        raise Error(error["code"], error["message"] + hint)
    return result
