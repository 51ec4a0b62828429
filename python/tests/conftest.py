"""Synthetic captures for the installed wheel. ATT_TEST_CAPTURE names the root of `att-launch demo`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def command() -> list[str]:
    return [sys.executable, "-m", "att_launch"]


@pytest.fixture(scope="session")
def slow() -> Path:
    return Path(os.environ["ATT_TEST_CAPTURE"])


@pytest.fixture(scope="session")
def tuned(command: list[str], tmp_path_factory: pytest.TempPathFactory) -> Path:
    root = tmp_path_factory.mktemp("tuned")
    subprocess.run([*command, "demo", "--tuned", "--output", root], check=True)
    return root


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
