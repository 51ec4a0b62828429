"""The installed wheel, on the replay runtime. ATT_TEST_CAPTURE names the synthetic demo capture."""

import json
import os
import subprocess
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "att_launch"]
CAPTURE = os.environ["ATT_TEST_CAPTURE"]
PRELUDE = """
import ctypes, os
gpu = ctypes.CDLL(os.environ["ATT_REPLAY_LIBRARY"])
def run(times=1):
    for _ in range(times):
        assert gpu.att_replay_launch(0, 0) == 0
def refused(code, action):
    try:
        action()
    except att_launch.Error as error:
        assert error.code == code, (error.code, error)
        return str(error)
    raise AssertionError(f"no {code}")
def block(*arguments, **options):
    with att_launch.trace(*arguments, **options) as t:
        run()
    return t
"""


@pytest.fixture
def script(tmp_path):
    """Runs Python code as a GPU application, perhaps under the launcher, and gives what it printed."""

    def run(code, before=()):
        program = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
        command = [*before, *COMMAND, "replay", CAPTURE, "--", *program]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    return run


def test_an_import_is_all_the_set_up_and_the_report_is_the_commands(script):
    printed = script("""
        import json, att_launch
        run(2)
        t = block("gemm")
        assert [each.launch for each in att_launch.traces()] == [3]
        assert t.files[0].is_file() and (t.bundle / "code.json").is_file()
        assert any(row.text.startswith("v_mfma") and row.hits > 0 and row.source for row in t.instructions)
        assert not any(row.text.startswith(";") for row in t.instructions)
        assert att_launch.table(t, "waves")["kernel"] == ["synthetic_gemm"] * 32
        assert "synthetic_gemm" in t._repr_html_().partition("/title")[0]
        print(json.dumps([str(t.bundle), t.report()]))
    """)
    bundle, report = json.loads(printed)
    assert report == json.loads(subprocess.check_output([*COMMAND, "report", "--json", bundle]))


def test_options_counts_and_regions(script):
    script("""
        import pathlib, att_launch
        root = pathlib.Path("my root")
        att_launch.configure(output=root, shader_engine_mask=0x3, gpu_index=[0], decode="off")
        with att_launch.trace("gemm", 2, label="two", decode=False) as t:
            run(5)
        facts = [(each.launch, each.label, len(each.files)) for each in t.traces]
        assert facts == [(1, "two", 2), (2, "two", 2)]
        assert t.bundle is None and t.traces[0].folder.parent.samefile(root)
        refused("not_decoded", lambda: t.instructions)
        assert att_launch.report(t.traces[1])["dispatch"]["launch"] == 2
        with att_launch.region(decode=False) as t:
            run(3)
        run()
        assert [each.launch for each in t.traces] == [6, 7, 8] and len(att_launch.traces()) == 5
    """)


def test_failures_name_their_cause(script):
    script("""
        import att_launch
        assert "buffer_size" in refused("unknown_option", lambda: att_launch.configure(bufer_size=1))
        assert "absent" in refused("no_trace", lambda: block("absent"))
        refused("invalid_option", lambda: block("("))
        refused("invalid_argument", lambda: block("gemm", 0))
        refused("too_late", lambda: att_launch.configure(target_cu=2))
        refused("not_found", lambda: att_launch.report("absent"))
        try:
            with att_launch.trace("gemm"):
                raise KeyError
        except KeyError:
            run()
        gpu.att_replay_drain()
        assert att_launch.traces() == []
    """)


def test_an_import_after_the_runtime_has_started_is_too_late(script):
    script("""
        run()
        import att_launch
        assert "import torch" in refused("too_late", block)
    """)


def test_under_the_launcher_it_uses_the_injected_library(script):
    code = """
        run(3)
        import att_launch
        t = block("gemm", decode=False)
        assert t.traces[0].launch == 4 and t.traces[0].folder.parent.name == "root"
    """
    script(code, before=[*COMMAND, "--output", "root", "--"])


def test_a_wheel_with_only_versioned_names_is_pointed_at_its_sdk(tmp_path):
    sdk = tmp_path / "_rocm_sdk_core/lib/librocprofiler-sdk.so.1"
    sdk.parent.mkdir(parents=True)
    for file in (sdk, sdk.with_name("librocprofiler-register.so.0"), sdk.parent.with_name("__init__.py")):
        file.touch()
    code = "import att_launch, os; print(os.environ.get('ROCPROFILER_REGISTER_LIBRARY'))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == f"{sdk}\n"
    sdk.with_suffix("").touch()
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "None\n"


def test_the_command_does_not_name_its_own_pythons_sdk_for_the_application(tmp_path: Path) -> None:
    sdk = tmp_path / "_rocm_sdk_core/lib/librocprofiler-sdk.so.1"
    sdk.parent.mkdir(parents=True)
    for file in (sdk, sdk.with_name("librocprofiler-register.so.0"), sdk.parent.with_name("__init__.py")):
        file.touch()
    ended = subprocess.run([*COMMAND, "--", "env"], cwd=tmp_path, capture_output=True, text=True)
    assert "ROCP_TOOL_LIBRARIES=" in ended.stdout and str(sdk) not in ended.stdout


def test_configure_keeps_off_the_inline_queues_and_loads_the_wheels_roctx(
    script: Callable[[str], str], tmp_path: Path
) -> None:
    roctx = tmp_path / "_rocm_sdk_core/lib/librocprofiler-sdk-roctx.so.1"
    roctx.parent.mkdir(parents=True)
    roctx.with_name("librocprofiler-sdk.so.1.3.2").touch()
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", roctx], input=b"int wheels_roctx = 7;", check=True)
    script("""
        import att_launch
        att_launch.configure(att_consecutive_kernels=2, roctx_range="step")
        assert os.environ["ROCPROFILER_QUEUE_INTERPOSITION"] == "0"
        assert ctypes.c_int.in_dll(ctypes.CDLL(None), "wheels_roctx").value == 7
    """)


def test_a_block_of_the_other_services_is_on_disk_when_it_ends(script):
    script("""
        import att_launch
        att_launch.configure(output="root", hip_trace=True, selected_regions=True)
        run(2)
        with att_launch.record():
            run(3)
        run(2)
        calls = {row["name"]: row["calls"] for row in att_launch.report("root")["run"]["calls"]}
        assert calls["hipLaunchKernel"] == 3
        refused("conflicting_options", block)
    """)


def test_inner_lists_are_sets_of_counters_that_take_turns(script):
    script("""
        import pathlib, att_launch
        att_launch.configure(output="root", pmc_groups=[["SQ_WAVES", "TCC_HIT"], ["GRBM_COUNT"]])
        with att_launch.record():
            run(4)
        rows = att_launch.table("root", "counter_collection")
        turns = {}
        for dispatch, counter in zip(rows["Dispatch_Id"], rows["Counter_Name"]):
            turns.setdefault(dispatch, set()).add(counter)
        assert list(turns.values()) == [{"SQ_WAVES", "TCC_HIT"}, {"GRBM_COUNT"}] * 2, turns
        [journal] = pathlib.Path("root").glob("*/journal.jsonl")
        assert journal.read_text().count('{"counter":') == 3
    """)
