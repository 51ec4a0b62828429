"""Finished traces, and their per-instruction tables."""

import csv
import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

from ._error import Error
from ._library import CTrace, check, library
from ._notebook import frame, page_of


@dataclass(frozen=True)
class Instruction:
    """One instruction's totals over the traced waves. Times are shader-clock cycles."""

    code_object: int
    address: int
    text: str
    hits: int
    latency: int
    stall: int
    idle: int
    source: str


def read_instructions(stats_csv: str | os.PathLike[str]) -> list[Instruction]:
    """The instructions of a bundle's stats_*.csv, ours or rocprofv3's, without its label rows."""
    with open(stats_csv, newline="", encoding="utf-8-sig", errors="replace") as file:
        try:
            return [
                Instruction(
                    code_object=int(row["CodeObj"]),
                    address=int(row["Vaddr"]),
                    text=row["Instruction"],
                    hits=int(row["Hitcount"]),
                    latency=int(row["Latency"]),
                    stall=int(row["Stall"]),
                    idle=int(row["Idle"]),
                    source=row["Source"],
                )
                for row in csv.DictReader(file, restval="")
                if not row["Instruction"].startswith(";")
            ]
        except (KeyError, ValueError, csv.Error) as cause:
            raise Error("stats_invalid", f"{stats_csv} is no table of instructions: {cause!r}") from cause


@dataclass(frozen=True)
class Trace:
    """A trace for which no more data will come. `bundle` and `stats_csv` are None until it is decoded.

    It serves as the path for `report`, `diff`, `view`, `export` and `table`. A notebook shows its page.
    """

    kernel: str
    label: str | None
    launch: int
    dispatch_id: int
    complete: bool
    folder: Path
    files: tuple[Path, ...]
    bundle: Path | None
    stats_csv: Path | None

    @property
    def instructions(self) -> list[Instruction]:
        """The per-instruction table, in the order of the code."""
        if self.stats_csv is None:
            raise Error("not_decoded", f"dispatch {self.dispatch_id} is not decoded; see {self.folder}")
        return read_instructions(self.stats_csv)

    def __fspath__(self) -> str:
        # One raw file stands for all the shader engines of its dispatch.
        return os.fspath(self.bundle or (self.files[0] if self.files else self.folder))

    def _repr_html_(self) -> str | None:
        return frame(lambda: page_of(os.path.abspath(self)))


def _path(raw: bytes) -> Path:
    return Path(os.fsdecode(raw))


def finished(request: int | None, first: int = 0) -> list[Trace]:
    """The finished traces of one request, or all, from index `first` on."""
    found = []
    for index in range(first, library.att_trace_count()):
        raw = CTrace(size=ctypes.sizeof(CTrace))
        check(library.att_trace_get(index, raw))
        if request in (None, raw.request):
            found.append(
                Trace(
                    kernel=raw.kernel.decode(),
                    label=raw.label and raw.label.decode(),
                    launch=raw.launch,
                    dispatch_id=raw.dispatch_id,
                    complete=bool(raw.complete),
                    folder=_path(raw.folder),
                    files=tuple(_path(library.att_trace_file(index, n)) for n in range(raw.file_count)),
                    bundle=raw.bundle and _path(raw.bundle),
                    stats_csv=raw.stats_csv and _path(raw.stats_csv),
                )
            )
    return found
