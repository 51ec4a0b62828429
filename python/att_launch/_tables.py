"""Tables as plain columns, which pandas, Polars and Arrow all take as they are."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ._commands import export, report
from ._csv import Columns, read_columns
from ._error import Error, with_hint
from ._options import OptionValue, StrPath
from .results import RunReport, SourceLine

Row = dict[str, Any]

_OF_WAVES = ("instructions", "waves", "iterations", "code", "waits", "states", "occupancy", "trace_counters")
_DURATIONS = ("total_ns", "mean_ns", "min_ns", "max_ns", "deviation_ns")


def table(path: StrPath, name: str, *flags: str, **options: OptionValue) -> Columns:
    """A table as a dict of columns: `pandas.DataFrame(table(...))` or `polars.DataFrame(table(...))`.

    "kernels", "calls", "counters" and "samples" sum a run up, as `report` does. "instructions", "waves",
    "iterations" and every other `--table` of `export` have a row for each event. The export's "counters",
    which lie inside a thread trace, are "trace_counters" here. What is unknown is None.
    """
    # The names of rocprofv3's tables all have several words.
    if "_" not in name and name not in (names := [*_OF_RUNS, *_OF_WAVES]):
        hint = f"give one of {', '.join(names)}, or one of rocprofv3's, such as kernel_trace"
        raise Error("invalid_argument", with_hint(f"there is no table {name!r}", hint))
    if name not in _OF_RUNS:
        return _exported(path, "counters" if name == "trace_counters" else name, flags, options)
    make_rows, flag = _OF_RUNS[name]
    run = report(path, "--show=run", *flags, **options)["run"]
    rows = list(make_rows(run)) if run else []
    if not run or not rows:
        hint = f"capture with {flag}, and name the capture's root"
        raise Error("nothing_selected", with_hint(f"there are no {name} in {os.fspath(path)}", hint))
    _warn(run["warnings"])
    # Samples have a column for each stall reason that any of them has.
    keys = dict.fromkeys(key for row in rows for key in row)
    columns = {key: [row.get(key, 0) for row in rows] for key in keys}
    return {"origin": [_origin(run["origin"])] * len(rows), **columns}


def _exported(path: StrPath, name: str, flags: Sequence[str], options: Mapping[str, OptionValue]) -> Columns:
    with tempfile.TemporaryDirectory(prefix="att-launch-") as folder:
        file = os.path.join(folder, "table.csv")
        result = export(path, file, f"--table={name}", *flags, **options)
        _warn(result["warnings"], stacklevel=4)
        return read_columns(file)


def _warn(remarks: Sequence[Mapping[str, Any]], stacklevel: int = 3) -> None:
    """A table has no other place for them, and one may say that it was cut."""
    for remark in remarks:
        warnings.warn(with_hint(remark["message"], remark.get("hint")), stacklevel=stacklevel)


def _origin(label: str | None) -> str:
    """The word that the export's tables have, with which the report's label starts."""
    return label.partition(":")[0] if label else "hardware"


def _kernels(run: RunReport) -> Iterator[Row]:
    for kernel in run["kernels"]:
        diagnosis = kernel["diagnosis"]
        metrics = {key: value for key, value in kernel["metrics"].items() if not isinstance(value, dict)}
        yield {
            **_pick(kernel, "name", "launches", "share", *_DURATIONS, "serialised", "samples"),
            "bound": diagnosis["bound"]["kind"],
            "finding": next((finding["rule"] for finding in diagnosis["findings"]), None),
            **_source(diagnosis["source"]),
            **metrics,
        }


def _calls(run: RunReport) -> Iterator[Row]:
    return (_pick(call, "name", "domain", "calls", *_DURATIONS) for call in run["calls"])


def _counters(run: RunReport) -> Iterator[Row]:
    for kernel in run["kernels"]:
        for counter, total in kernel["counters"].items():
            launches = kernel["counted_launches"].get(counter, kernel["launches"])
            yield {"kernel": kernel["name"], "counter": counter, "launches": launches, "total": total}


def _samples(run: RunReport) -> Iterator[Row]:
    for sampled in run["samples"]["instructions"]:
        yield {
            **_pick(sampled, "kernel", "code_object"),
            "address": None if sampled["pc"] is None else int(sampled["pc"], 16),
            "instruction": sampled["text"],
            **_source(sampled["source"]),
            **_pick(sampled, "total", "issued"),
            **{f"stall_{reason.lower()}": count for reason, count in sampled["stall_reasons"].items()},
        }


def _pick(entry: Mapping[str, Any], *keys: str) -> Row:
    return {key: entry[key] for key in keys}


def _source(source: SourceLine | None) -> Row:
    return {"file": source and source["path"], "line": source and source["line"]}


# Each table's rows, and the flag that records them.
_OF_RUNS: dict[str, tuple[Callable[[RunReport], Iterator[Row]], str]] = {
    "kernels": (_kernels, "--kernel-trace"),
    "calls": (_calls, "--runtime-trace"),
    "counters": (_counters, "--pmc"),
    "samples": (_samples, "--pc-sampling-method"),
}
