"""Runs the wheel's own att-launch, and gives the object that it prints for --json."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _environment
from ._error import Error, with_hint
from ._options import whole

LAUNCHER = Path(__file__).with_name("att-launch")

# Only the outermost object has a key that is indented by two.
_RESULT_START = b'{\n  "'


def read(command: str, arguments: Sequence[str]) -> dict[str, Any]:
    """Runs a command that starts no application."""
    ended = subprocess.run(
        _command_line(command, arguments),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=_environment.for_launcher(),
        check=False,
    )
    said = ended.stderr.decode(errors="replace").strip()
    return _result(command, ended.stdout, said or f"its status is {ended.returncode}")


def run_application(command: str, arguments: Sequence[str]) -> dict[str, Any]:
    """Runs one that does. Stdin and stderr are ours; the application's stdout is printed at the end."""
    command_line = _command_line(command, arguments)
    # A pipe would stay open for as long as any descendant of the application lives.
    with tempfile.TemporaryFile("a+b") as stdout:
        status = _wait(subprocess.Popen(command_line, stdout=stdout, env=_environment.for_application()))
        stdout.seek(0)
        printed = stdout.read()
    start = printed.rfind(_RESULT_START)
    start = len(printed) if start < 0 else start
    sys.stdout.write(printed[:start].decode(errors="replace"))
    return _result(command, printed[start:], f"its status is {status}")


def _command_line(command: str, arguments: Sequence[str]) -> list[str]:
    return [os.fspath(LAUNCHER), command, "--json", *map(whole, arguments)]


def _wait(launcher: subprocess.Popen[bytes]) -> int:
    """Ctrl-C reaches the launcher too, which then decodes what arrived. A second one ends it."""
    try:
        try:
            return launcher.wait()
        except KeyboardInterrupt:
            launcher.wait()
            raise
    finally:
        launcher.kill()
        launcher.wait()


def _result(command: str, printed: bytes, otherwise: str) -> dict[str, Any]:
    try:
        # A descendant of the application may have printed more.
        result: dict[str, Any] = json.JSONDecoder().raw_decode(printed.decode(errors="replace"))[0]
    except ValueError as cause:
        raise Error("launcher_failed", f"att-launch {command} gave no result: {otherwise}") from cause
    if error := result.get("error"):
        raise Error(error["code"], with_hint(error["message"], error.get("hint")), result)
    return result
