#!/usr/bin/env python3
"""Fails if a relative link in a Markdown file, or a mention of a docs page in any other, leads nowhere."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

FENCED_CODE = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)\)")
MENTION = re.compile(r"(?<![\w/])(?:docs/[\w-]+|CONTRIBUTING)\.md(?:#[\w-]+)?")


def prose(page: Path) -> str:
    return FENCED_CODE.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> Iterator[str]:
    """The anchors that GitHub gives the page's headings. A repeated one gets -1, -2 and so on."""
    seen: Counter[str] = Counter()
    for heading in HEADING.findall(prose(page)):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def resolves(link: str, source: Path, base: Path) -> bool:
    name, _, anchor = link.partition("#")
    target = base / name if name else source
    if not anchor:
        return target.exists()
    return target.is_file() and anchor in anchors(target)


def broken_links(source: Path) -> list[str]:
    if source.suffix == ".md":
        links, base = RELATIVE_LINK.findall(prose(source)), source.parent
    else:
        links, base = MENTION.findall(source.read_text(encoding="utf-8", errors="replace")), Path()
    return [link for link in links if not resolves(link, source, base)]


def main() -> int:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    files = [Path(name) for name in subprocess.check_output(listing, text=True).split("\0")]
    broken = [f"{file}: {link}" for file in files if file.is_file() for link in broken_links(file)]
    for line in broken:
        print(f"broken link in {line}", file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
