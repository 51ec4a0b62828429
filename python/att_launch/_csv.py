"""Reads a CSV file of `att-launch export` into columns.

There all text is quoted and nothing else is, which tells a kernel named 1 from a number. The csv module
hides the quotes, or else makes floats of 64-bit numbers.
"""

import re
from collections.abc import Iterator
from typing import Any, TextIO

Columns = dict[str, list[Any]]

_CELL = re.compile(r'((?:"[^"]*")+|[^,\n]*)[,\n]')
_WORDS = {"": None, "true": True, "false": False}
# The export puts a ' before what a spreadsheet would run.
_GUARDED = tuple("'" + start for start in "=+-@\t\r")
_BLOCK_CHARACTERS = 1 << 20


def read_columns(path: str) -> Columns:
    with open(path, encoding="utf-8", newline="\n") as file:
        columns: Columns = {name.strip('"'): [] for name in _CELL.findall(file.readline())}
        for block in _whole_rows(file):
            cells = _CELL.findall(block)
            # Most cells repeat, so each is converted once, and its value is shared.
            values = {cell: _value(cell) for cell in set(cells)}
            for position, column in enumerate(columns.values()):
                column += map(values.__getitem__, cells[position :: len(columns)])
    return columns


def _whole_rows(file: TextIO) -> Iterator[str]:
    while block := file.read(_BLOCK_CHARACTERS) + file.readline():
        while block.count('"') % 2 and (line := file.readline()):
            block += line
        yield block


def _value(cell: str) -> str | float | None:
    if cell in _WORDS:
        return _WORDS[cell]
    if cell.startswith('"'):
        text = cell[1:-1].replace('""', '"')
        return text[1:] if text.startswith(_GUARDED) else text
    return int(cell) if cell.lstrip("-").isdigit() else float(cell)
