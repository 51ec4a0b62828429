"""`report`, `diff`, `view`, `export` and `profile` as functions, and their pages in a notebook."""

import json
import os
import pickle
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest

import att_launch
from att_launch import results


def printed(command: list[str], *arguments: str | Path) -> Any:
    return json.loads(subprocess.run([*command, *arguments, "--json"], stdout=subprocess.PIPE).stdout)


def assert_has_type(result: Any, declared: Any) -> None:
    assert declared.__required_keys__ <= result.keys() <= declared.__annotations__.keys()


def shown_page(result: Any) -> str:
    """The document in a cell's output, which must be one frame without the notebook's rights."""
    elements = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            elements.append((tag, dict(attrs)))

    Parser().feed(result._repr_html_())
    [(tag, attributes)] = elements
    assert tag == "iframe" and "allow-same-origin" not in str(attributes["sandbox"])
    return str(attributes["srcdoc"]).removeprefix('<base href="about:srcdoc">')


def test_keywords_are_flags_and_a_report_shows_the_page_of_its_selection(
    command: list[str], slow: Path
) -> None:
    report = att_launch.report(
        slow, "--top", "1", kernel="scale", wave=["se0_sm0", "se0_sm1"], whole_wave=True
    )
    selectors = ["--kernel=scale", "--wave=se0_sm0,se0_sm1", "--whole-wave"]
    assert report == printed(command, "report", slow, "--top=1", *selectors)
    assert_has_type(report, results.Report)

    written = att_launch.view(slow, "-page.html", *selectors)
    assert_has_type(written, results.View)
    assert (
        shown_page(pickle.loads(pickle.dumps(report)))
        == Path("-page.html").read_text()
        == shown_page(written)
    )
    assert os.listdir() == ["-page.html"]


def test_a_regression_is_a_result_and_shows_both_sides(command: list[str], slow: Path, tuned: Path) -> None:
    compared = att_launch.diff(tuned, slow, kernel="gemm", fail_above=5)
    assert compared["regression"] is True
    assert_has_type(compared, results.Diffs)
    expected = printed(command, "diff", tuned, slow, "--kernel=gemm", "--fail-above=5", "--html=diff.html")
    assert compared == {**expected, "page": None}
    assert shown_page(compared) == Path("diff.html").read_text()


def test_export_writes_waves_or_records_and_never_over_a_file(slow: Path) -> None:
    of_waves = att_launch.export(slow, "scale.json", kernel="scale", table=["waves", "code"])
    assert len(json.loads(Path("scale.json").read_text())["waves"]) == of_waves["dispatches"][0]["waves"]
    of_records = att_launch.export(slow / "pass_1", "tables/")
    assert any(file.endswith("kernel_trace.csv") and Path(file).is_file() for file in of_records["files"])
    for result in (of_waves, of_records):
        assert_has_type(result, results.Export)
    with pytest.raises(att_launch.Error) as refusal:
        att_launch.export(slow, "scale.json")
    assert refusal.value.code == "output_exists"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"kernal": "x"}, "usage"),
        ({"launch": []}, "invalid_argument"),
        ({"kernel": "\0"}, "invalid_argument"),
    ],
)
def test_a_bad_keyword_is_refused(slow: Path, options: dict[str, Any], code: str) -> None:
    with pytest.raises(att_launch.Error) as refusal:
        att_launch.report(slow, **options)
    assert refusal.value.code == code


def test_a_profile_is_told_from_what_the_application_prints(
    command: list[str], slow: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    noise = '{\n  "error": {"code": "the application\'s"}\n}'
    replay = [*command, "replay", "--as-recorded", slow]
    application = ["sh", "-c", 'printf %s "$0"; exec "$@"', noise, *replay]
    profile = att_launch.profile(application, output="my root", passes=1, top=1, hip_trace=False)
    assert capsys.readouterr().out == noise
    assert_has_type(profile, results.Profile)
    assert [kernel["name"] for kernel in profile["kernels"]] == ["synthetic_gemm"]
    assert json.loads(Path("my root/att_manifest.json").read_text()).items() <= profile.items()
    assert shown_page(profile) == Path("my root/view.html").read_text()

    with pytest.raises(att_launch.Error) as failure:
        att_launch.profile([*replay, "--exit", "7"], passes=1)
    assert failure.value.code == "application_failed" and (failure.value.result or {})["returncode"] == 7
    assert_has_type(att_launch.profile(replay, dry_run=True), results.Profile)


def test_a_profiled_application_does_not_get_this_pythons_sdk(tmp_path: Path) -> None:
    sdk = tmp_path / "_rocm_sdk_core/lib/librocprofiler-sdk.so.1"
    sdk.parent.mkdir(parents=True)
    for file in (sdk, sdk.with_name("librocprofiler-register.so.0"), sdk.parent.with_name("__init__.py")):
        file.touch()
    code = "import att_launch; att_launch.profile('env')"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ROCP_TOOL_LIBRARIES=" in ended.stdout and str(sdk) not in ended.stdout
