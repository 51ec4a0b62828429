"""The tables as columns."""

import json
import subprocess
from pathlib import Path

import pytest

import att_launch
from att_launch import _csv

SAMPLING = ["--pc-sampling-beta-enabled", "--pc-sampling-method=stochastic", "--pc-sampling-interval=4096"]


def test_the_tables_of_waves_hold_the_values_of_the_json_export(slow: Path) -> None:
    names = ["instructions", "waves", "iterations"]
    att_launch.export(slow, "all.json", kernel="gemm", wave="se0_sm0", table=names)
    exported = json.loads(Path("all.json").read_text())
    for name in names:
        columns = att_launch.table(slow, name, kernel="gemm", wave="se0_sm0")
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        # As text, since True == 1 == 1.0.
        assert rows and repr(rows) == repr(exported[name])


def test_the_tables_of_a_profile_count_each_launch_once(slow: Path) -> None:
    kernels = att_launch.table(slow, "kernels")
    assert kernels["name"] == ["synthetic_gemm", "synthetic_vector_add", "synthetic_scale"]
    assert (kernels["launches"], kernels["origin"]) == ([10, 20, 80], ["synthetic"] * 3)
    assert (kernels["bound"][0], kernels["line"][0]) == ("memory_latency", 35)
    calls = att_launch.table(slow, "calls")
    assert calls["calls"][calls["name"].index("hipLaunchKernel")] == 110
    counters = att_launch.table(slow, "counters", kernel="gemm")
    expected = att_launch.report(slow, show="run")["run"]["kernels"][0]["counters"]
    assert expected and dict(zip(counters["counter"], counters["total"], strict=True)) == expected
    launches = att_launch.table(slow / "pass_1", "kernel_trace")
    assert sum(launches["End_Timestamp"]) - sum(launches["Start_Timestamp"]) == sum(kernels["total_ns"])


def test_each_sample_is_issued_or_has_a_reason(command: list[str], slow: Path) -> None:
    replay = [*command, "replay", slow, "--launches=1"]
    subprocess.run([*command, "--output=root", *SAMPLING, "--", *replay], check=True)
    samples = att_launch.table("root", "samples")
    stalled = sum(sum(column) for name, column in samples.items() if name.startswith("stall_"))
    each = att_launch.table("root", "pc_sampling_stochastic")
    assert (
        0
        < stalled
        == sum(samples["total"]) - sum(samples["issued"])
        == each["Wave_Issued_Instruction"].count(0)
    )
    assert set(samples["instruction"]) == set(each["Instruction"])


def test_a_table_that_is_cut_or_unknown_or_was_not_recorded_says_so(slow: Path) -> None:
    with pytest.warns(UserWarning, match="--max-records") as warned:
        att_launch.table(slow, "instructions", kernel="scale", max_records=10)
    assert warned[0].filename == __file__
    with pytest.raises(att_launch.Error, match="--pc-sampling-method"):
        att_launch.table(slow / "pass_1", "samples")
    with pytest.raises(att_launch.Error, match="kernels, calls"):
        att_launch.table(slow, "kernel")
    assert att_launch.table(slow, "trace_counters", kernel="scale")["value"] == []


def test_any_text_stays_text_wherever_a_block_ends(monkeypatch: pytest.MonkeyPatch) -> None:
    Path("t.csv").write_bytes(b'"a",b\n"1",18446744073709551615\n"x,""\r\n\n""",-1.5e+01\n"\'=1",\n"",true\n')
    for size in range(1, 70):
        monkeypatch.setattr(_csv, "_BLOCK_CHARACTERS", size)
        columns = _csv.read_columns("t.csv")
        assert columns == {"a": ["1", 'x,"\r\n\n"', "=1", ""], "b": [2**64 - 1, -15.0, None, True]}
