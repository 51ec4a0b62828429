"""Puts the launcher and the tool library into the wheel, so that installing it needs no Rust.

ATT_LAUNCH_BINARY names a launcher that is built already; without it, Cargo builds one.
"""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_launcher(project: Path) -> str:
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    messages = subprocess.check_output(command, cwd=project).splitlines()
    return next(str(path) for line in messages if (path := json.loads(line).get("executable")))


class Binaries(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project = Path(self.root).parent
        launcher = os.environ.get("ATT_LAUNCH_BINARY") or build_launcher(project)
        # The launcher carries the library, so the two are always of one build.
        library = json.loads(subprocess.check_output([launcher, "env", "--json"]))["library"]
        build_data["force_include"][launcher] = "att_launch/att-launch"
        build_data["force_include"][library] = "att_launch/libatt_launch.so"
        build_data["force_include"][str(project / "LICENSE")] = "att_launch/LICENSE"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"
