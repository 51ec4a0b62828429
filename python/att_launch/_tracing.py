"""Configuring the tool, and tracing the launches of a `with` block."""

import ctypes
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ._commands import report
from ._error import Error
from ._library import LIBRARY, check, library
from ._options import OptionValue, capture_flags, option_text, whole
from ._stack import adapt
from ._traces import Instruction, Trace, finished
from .results import Report

_TIMED_OUT = 7
# Python handles Ctrl-C only between calls into C.
_WAIT_SLICE_MS = 100


def configure(**options: OptionValue) -> None:
    """Sets options and starts the tool. Call it before the GPU runtime starts, or not at all.

    The keys are the flags of `att-launch env`, such as output, shader_engine_mask and buffer_size.
    """
    texts = {key: option_text(value) for key, value in options.items()}
    for key, text in texts.items():
        check(library.att_set_option(key.encode(), os.fsencode(text)))
    check(library.att_configure())
    if flags := capture_flags({key: text for key, text in texts.items() if text}):
        adapt(LIBRARY, flags)


class Tracing:
    """What a `with` block traced. It is filled in when the block ends.

    Its properties are those of the first trace, and it serves as that one's path; `traces` has them all.
    """

    def __init__(self) -> None:
        self.traces: list[Trace] = []

    @property
    def _first(self) -> Trace:
        if not self.traces:
            raise Error("not_finished", "the results come when the `with` block has ended")
        return self.traces[0]

    @property
    def files(self) -> tuple[Path, ...]:
        """The raw trace of each shader engine."""
        return self._first.files

    @property
    def bundle(self) -> Path | None:
        """The folder that the viewer opens."""
        return self._first.bundle

    @property
    def stats_csv(self) -> Path | None:
        """The file of the per-instruction table."""
        return self._first.stats_csv

    @property
    def instructions(self) -> list[Instruction]:
        """That table."""
        return self._first.instructions

    def report(self, *flags: str, **options: OptionValue) -> Report:
        """The object of `att-launch report --json`."""
        return report(self, *flags, **options)

    def __fspath__(self) -> str:
        return os.fspath(self._first)

    def _repr_html_(self) -> str | None:
        return self._first._repr_html_() if self.traces else None


def trace(
    kernel_regex: str | None = None,
    count: int = 1,
    *,
    label: str | None = None,
    decode: bool = True,
    timeout: float = 60.0,
) -> AbstractContextManager[Tracing]:
    """Traces the first `count` launches of the matching kernels in a `with` block.

    Leaving the block waits up to `timeout` seconds for the traces, so it needs no synchronisation, and
    decodes them. If no kernel matched, it raises Error with the code "no_trace".
    """
    if not 0 < count < 2**64:
        raise Error("invalid_argument", f"cannot trace {count} launches; ask for 1 or more")
    return _block(kernel_regex, count, label, decode, timeout)


def region(
    kernel_regex: str | None = None,
    *,
    label: str | None = None,
    decode: bool = True,
    timeout: float = 60.0,
) -> AbstractContextManager[Tracing]:
    """As trace(), but for every launch in the block, up to the option max_traces.

    After configure(selected_regions=True), the block gives one trace for each GPU instead.
    """
    return _block(kernel_regex, None, label, decode, timeout)


@contextmanager
def record(*, timeout: float = 60.0) -> Iterator[None]:
    """A block for the other services, which needs no thread trace. Leaving it writes their records to disk.

    After configure(selected_regions=True) they record only inside such blocks. Synchronise before the
    block ends, or the launches in flight are written later.
    """
    configure()
    request = ctypes.c_uint64()
    check(library.att_region_begin(None, None, request))
    try:
        yield
    finally:
        check(library.att_region_end(request))
    _wait(request.value, timeout)


def traces() -> list[Trace]:
    """Every finished trace of this process, oldest first."""
    return finished(None)


@contextmanager
def _block(
    kernel_regex: str | None, count: int | None, label: str | None, decode: bool, timeout: float
) -> Iterator[Tracing]:
    configure()
    regex, name = (None if text is None else whole(text).encode() for text in (kernel_regex, label))
    tracing, request, earlier = Tracing(), ctypes.c_uint64(), library.att_trace_count()
    if count is None:
        check(library.att_region_begin(regex, name, request))
    else:
        check(library.att_trace_next(regex, count, name, request))
    try:
        yield tracing
    finally:
        check(library.att_region_end(request) if count is None else library.att_cancel(request))
    _wait(request.value, timeout)
    tracing.traces = finished(request.value, earlier)
    _require_data(tracing.traces, kernel_regex)
    if decode:
        check(library.att_decode(request))
        tracing.traces = finished(request.value, earlier)


def _wait(request: int, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while (status := library.att_wait(request, _WAIT_SLICE_MS)) == _TIMED_OUT:
        if time.monotonic() >= deadline:
            raise Error("timeout", f"the trace did not arrive in {timeout:g} s (allow more with timeout=)")
    check(status)


def _require_data(found: list[Trace], kernel_regex: str | None) -> None:
    # The tool may have started only inside the block, and refused the GPU there.
    if not found:
        configure()
        wanted = f"whose name matches `{kernel_regex}`" if kernel_regex else "that can be traced"
        hint = "`att-launch kernels -- APP` lists the names"
        raise Error("no_trace", f"the block launched no kernel {wanted} ({hint})")
    if not any(each.files for each in found):
        raise Error("trace_not_delivered", f"no data reached the disk; {found[0].folder}'s journal says why")
