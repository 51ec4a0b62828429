"""Validates the JSON of `report` and `diff` on the demo, and on real traces where those are at hand."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from jsonschema import Draft202012Validator

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
REAL = [
    "traces/gfx942-mi300_perf",
    "traces/gfx942-mi300_pc2",
    "traces/gfx950-gemm64marked",
    "traces/gfx1200-navi4_sdata",
    "recordings/doc-excerpts",
    "recordings/trace-llama-gfx1151",
    "recordings/pmc-vcopy-gfx90a",
    "recordings/rocpd-systems-gfx950",
    "bundles/flydsl-moe.tar.zst",
]


def launch(*arguments):
    return subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.PIPE).stdout


def closed(schema):
    """The published schemas allow keys to be added later. Today's output must have none that they lack."""
    for definition in [schema, *schema["$defs"].values()]:
        if "properties" in definition:
            definition["additionalProperties"] = False
    return schema


def check(command, *arguments):
    schema = json.loads((ROOT / "schemas" / f"{command}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(closed(schema))
    result = json.loads(launch(command, "--json", *arguments))
    validator.validate(result)
    del result["schema_version"]
    assert not validator.is_valid(result), "the schema accepts anything"


with tempfile.TemporaryDirectory() as folder:
    slow, tuned = Path(folder, "slow"), Path(folder, "tuned")
    launch("demo", "--output", slow)
    launch("demo", "--tuned", "--output", tuned)
    check("report", slow, "--show", "all")
    check("report", slow, "--show", "run")
    check("diff", slow, tuned, "--fail-above", "5")
if SHARED.is_dir():
    for name in REAL:
        check("report", SHARED / name)
    check("diff", SHARED / REAL[0], SHARED / REAL[-1])
    check("diff", SHARED / "recordings/pmc-lds-gfx950/gemm", SHARED / "recordings/pmc-lds-gfx950/gemm")
else:
    print("skipped the real traces: no reference captures in ../shared", file=sys.stderr)
print("report and diff match their schemas")
