"""Puts the launcher, the tool library and their licences into the wheel, so that installing it needs no Rust.

ATT_LAUNCH_BINARY names a launcher that is built already; without it, Cargo builds one.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NO_RUST = (
    "building att-launch needs Rust, and cargo is not on PATH. Install Rust with rustup, or run "
    "scripts/release in a clone: it brings its own compilers, and makes a wheel that needs none."
)


def build_launcher(project: str) -> str:
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    messages = subprocess.check_output(command, cwd=project).splitlines()
    return next(str(path) for line in messages if (path := json.loads(line).get("executable")))


def carried_library(launcher: str) -> str:
    """The launcher's own tool library, so that the two are always of one build."""
    # A shell that is set up for a capture may name another.
    ours = ("ATT_LAUNCH_", "ROCP_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return str(json.loads(subprocess.check_output([launcher, "env", "--json"], env=environment))["library"])


class Binaries(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            sys.exit("att-launch runs only on x86-64 Linux")
        if not shutil.which("cargo"):
            sys.exit(NO_RUST)
        launcher = os.environ.get("ATT_LAUNCH_BINARY") or build_launcher(self.root)

        self.scratch = tempfile.TemporaryDirectory()
        licences = Path(self.scratch.name, "THIRD-PARTY-LICENSES.txt")
        script = Path(self.root, "packaging/bundled_licences.py")
        licences.write_bytes(subprocess.check_output([sys.executable, script]))

        build_data["force_include"] |= {
            launcher: "att_launch/att-launch",
            carried_library(launcher): "att_launch/libatt_launch.so",
            str(licences): f"att_launch-{self.metadata.version}.dist-info/licenses/{licences.name}",
        }
        build_data["pure_python"] = False
        # It is for this machine's glibc, until auditwheel has shown otherwise.
        build_data["tag"] = "py3-none-linux_x86_64"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
