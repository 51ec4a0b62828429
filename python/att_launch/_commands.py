"""The commands of att-launch as functions. Each returns the object that `--json` prints.

Flags are given as text, as in "--kernel=gemm", or as keywords with `_` for `-`, as in kernel="gemm".
"""

import os
from collections.abc import Sequence
from functools import partial
from os.path import abspath
from typing import cast

from . import _launcher
from ._notebook import Shown, made_page, page_of, saved_page
from ._options import OptionValue, StrPath, capture_flags, reading_flags
from .results import Diffs, Export, Profile, Report, View


def report(path: StrPath, *flags: str, **options: OptionValue) -> Report:
    """What limits a kernel or a run, as `att-launch report` says. It needs no GPU.

    The path is a trace, a bundle, a capture root, a profile, a rocprofv3 folder or an archive.
    The result always has `bound` and `findings`, and `run` if other services than thread trace were used.
    """
    path, all_flags = abspath(path), [*flags, *reading_flags(options)]
    result = _launcher.read("report", [path, *all_flags])
    return cast(Report, Shown(result, partial(page_of, path, all_flags)))


def diff(
    before: StrPath, after: StrPath, *flags: str, fail_above: float | None = None, **options: OptionValue
) -> Diffs:
    """Compares two traces or runs, as `att-launch diff` does.

    With `fail_above`, `regression` says whether a kernel is slower, beyond noise and by more than that
    percentage. If that cannot be told, it raises Error with the code "not_comparable".
    """
    all_flags = [*flags, *reading_flags({"fail_above": fail_above, **options})]
    arguments = [abspath(before), abspath(after), *all_flags]
    result = _launcher.read("diff", arguments)
    if result["page"]:
        return cast(Diffs, Shown(result, partial(saved_page, result["page"])))
    # Only thread traces are drawn side by side.
    if result["kernels"]:
        return cast(Diffs, Shown(result, partial(made_page, "diff", arguments, "--html")))
    return cast(Diffs, result)


def view(path: StrPath, output: StrPath | None = None, *flags: str, **options: OptionValue) -> View:
    """Writes the HTML page, as `att-launch view` does: by default into the current folder."""
    all_flags = [*flags, *reading_flags({"output": output, **options})]
    result = _launcher.read("view", [abspath(path), *all_flags])
    return cast(View, Shown(result, partial(saved_page, result["output"])))


def export(path: StrPath, output: StrPath, *flags: str, **options: OptionValue) -> Export:
    """Writes a file for another program, as `att-launch export` does. Its extension tells the format."""
    all_flags = [*flags, *reading_flags({"output": output, **options})]
    return cast(Export, _launcher.read("export", [abspath(path), *all_flags]))


def profile(
    application: StrPath | Sequence[StrPath],
    *flags: str,
    output: StrPath | None = None,
    top: int | None = None,
    passes: int | None = None,
    serialize_collectives: bool = False,
    dry_run: bool = False,
    **options: OptionValue,
) -> Profile:
    """Runs an application several times, as `att-launch profile` does, and says what limits its top kernels.

    The application is a program and its arguments; no shell reads them. The other keywords are the capture
    options, and `gpu`, `cwd` and `timeout`. The result's `root` is the path for the other functions.
    """
    words = [application] if isinstance(application, str | os.PathLike) else application
    own = {"top": top, "passes": passes, "serialize_collectives": serialize_collectives, "dry_run": dry_run}
    all_flags = [*flags, *reading_flags(own), *capture_flags({"output": output, **options})]
    result = _launcher.run_application("profile", [*all_flags, "--", *(os.fspath(word) for word in words)])
    return cast(Profile, Shown(result, partial(saved_page, result["page"])) if result.get("page") else result)
