#!/usr/bin/env python3
"""Kills traced replays at random moments, and checks that no delivered trace is lost.

Usage: scripts/random_kills.py ATT_LAUNCH CAPTURE [RUNS [SEED]]

Too slow for CI. Half the runs have the tool injected; in the others the launcher is killed too.
"""

import hashlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OPTIONS = ["--dispatch=all", "--max-traces=0"]
LONGEST_LIFE_SECONDS = 0.03


def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def start(launcher: str, capture: Path, folder: Path, injected: bool) -> subprocess.Popen[bytes]:
    options = [*OPTIONS, "--output", str(folder / "root")]
    command = [launcher, "replay", str(capture), "--forever", "--interval=3", "--log", str(folder / "log")]
    environment = dict(os.environ)
    if injected:
        printed = subprocess.run([launcher, "env", "--json", *options], check=True, capture_output=True)
        environment |= json.loads(printed.stdout)["variables"]
    else:
        command = [launcher, *options, "--", *command]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, start_new_session=True)


def kill_soon(process: subprocess.Popen[bytes], log: Path, life: float) -> None:
    """Counts from the tool's start-up, so that the moments fall among the traces."""
    while not log.exists() and process.poll() is None:
        time.sleep(0.001)
    time.sleep(life)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()


def lost_traces(launcher: str, folder: Path, recordings: set[bytes]) -> tuple[int, list[str]]:
    """The number of deliveries, and those that are missing, altered or undecodable."""
    root = folder / "root"
    entries = [json.loads(line) for line in (folder / "log").read_text().splitlines()]
    deliveries = [(entry["pid"], entry["delivered"]) for entry in entries if "delivered" in entry]
    subprocess.run([launcher, "decode", str(root)], check=False, capture_output=True)
    lost = []
    for pid, delivery in deliveries:
        agent, engine, dispatch = (delivery[key] for key in ("agent", "shader_engine", "dispatch_id"))
        name = f"{pid}_{agent}_shader_engine_{engine}_{dispatch}.att"
        whole = any(digest(path) in recordings for path in root.rglob(name))
        decoded = any(root.rglob(f"ui_output_agent_{agent}_dispatch_{dispatch}/se{engine}_sm*.json"))
        if not (whole and decoded):
            lost.append(name)
    return len(deliveries), lost


def main(launcher: str, capture: str, runs: str = "200", seed: str = "1") -> int:
    moments = random.Random(int(seed))
    recordings = {digest(path) for path in Path(capture).rglob("*.att")}
    delivered, lost = 0, []
    for run in range(int(runs)):
        with tempfile.TemporaryDirectory(prefix="att-kills-") as name:
            folder = Path(name)
            process = start(launcher, Path(capture), folder, injected=run % 2 == 0)
            kill_soon(process, folder / "log", moments.uniform(0, LONGEST_LIFE_SECONDS))
            count, missing = lost_traces(launcher, folder, recordings)
        delivered += count
        lost += [f"run {run}: {trace}" for trace in missing]
    print(*lost, f"{runs} runs killed, {delivered} traces delivered, {len(lost)} lost", sep="\n")
    return 1 if lost or not delivered else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 3 <= len(sys.argv) <= 5 else __doc__)
