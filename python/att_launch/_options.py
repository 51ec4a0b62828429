"""Python's values as the text of options and flags."""

import os
from collections.abc import Iterable, Mapping

from ._error import Error

StrPath = str | os.PathLike[str]
OptionValue = StrPath | float | Iterable[StrPath | int | Iterable[str]] | None


def whole(text: str) -> str:
    """Refuses what C would cut short."""
    if "\0" in text:
        raise Error("invalid_argument", f"{text!r} holds a zero byte")
    return text


def option_text(value: OptionValue) -> str:
    if value is None:
        return ""
    if isinstance(value, str | os.PathLike):
        return whole(os.fspath(value))
    if not isinstance(value, Iterable):
        return str(value)
    items = list(value)
    # Inner lists are the sets of `pmc_groups`.
    has_sets = any(isinstance(item, Iterable) and not isinstance(item, str) for item in items)
    return (";" if has_sets else ",").join(map(option_text, items))


def capture_flags(options: Mapping[str, OptionValue]) -> list[str]:
    """The flags of capture options, whose switches take a value."""
    return [f"{_flag(key)}={option_text(value)}" for key, value in options.items() if value is not None]


def reading_flags(options: Mapping[str, OptionValue]) -> list[str]:
    """The flags of the commands that read. A switch stands alone, and a list repeats its flag."""
    flags: list[str] = []
    for key, value in options.items():
        if value is True:
            flags.append(_flag(key))
        elif value is not None and value is not False:
            if isinstance(value, Iterable) and not isinstance(value, str):
                texts = [option_text(item) for item in value]
            else:
                texts = [option_text(value)]
            # Without its flag, all would be chosen.
            if not texts:
                raise Error("invalid_argument", f"{key} is an empty list; leave it out to take all")
            flags += (f"{_flag(key)}={text}" for text in texts)
    return flags


def _flag(key: str) -> str:
    return "--" + key.lower().replace("_", "-")
