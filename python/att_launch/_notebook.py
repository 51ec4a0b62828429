"""The page as the output of a notebook's cell."""

import html
import os
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import _launcher
from ._error import Error


class Shown(dict[str, Any]):
    """A command's result, which a notebook shows as a page. That is made only when it is shown."""

    def __init__(self, result: dict[str, Any], page: Callable[[], str]) -> None:
        super().__init__(result)
        self._page = page

    def _repr_html_(self) -> str | None:
        return frame(self._page)


def frame(page: Callable[[], str]) -> str | None:
    """The page in a frame that keeps it and the notebook apart. With None, the notebook shows text."""
    try:
        # The page keeps its state in its address, which by default would resolve against the notebook's.
        document = '<base href="about:srcdoc">' + page()
    except (Error, OSError) as cause:
        warnings.warn(f"att_launch has no page to show: {cause}", stacklevel=2)
        return None
    return (
        '<iframe title="att-launch" sandbox="allow-scripts allow-downloads" '
        f'style="width: 100%; height: 720px; border: 0" srcdoc="{html.escape(document)}"></iframe>'
    )


def saved_page(file: str) -> str:
    return Path(file).read_text(encoding="utf-8")


def made_page(command: str, arguments: Sequence[str], file_flag: str) -> str:
    """The page that a command writes to the file after that flag."""
    with tempfile.TemporaryDirectory(prefix="att-launch-") as folder:
        file = os.path.join(folder, "page.html")
        _launcher.read(command, [f"{file_flag}={file}", *arguments])
        return saved_page(file)


def page_of(path: str, flags: Sequence[str] = ()) -> str:
    """The page of `view`, for the flags of `report`."""
    kept, rest = [], iter(flags)
    for flag in rest:
        if flag in ("--show", "--top"):
            next(rest, None)
        elif not flag.startswith(("--show=", "--top=")):
            kept.append(flag)
    return made_page("view", [path, *kept], "--output")
