"""Prints the licences of all that is linked into the launcher and its libraries."""

import html
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
TARGET = "x86_64-unknown-linux-gnu"
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
HEAD = """\
att-launch is linked statically with the software below. Each text follows the list of those that it covers.
libsqlite3-sys holds SQLite, which is in the public domain.
zstd-sys holds Zstandard, which is used under its BSD licence.
"""


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=PROJECT, encoding="utf-8")


def linked_crates() -> list[dict[str, Any]]:
    """Their entries in `cargo metadata`, which by itself also lists what only builds and tests use."""
    edges = ("--edges=normal,no-proc-macro", f"--target={TARGET}")
    tree = output("cargo", "tree", "--locked", "--prefix=none", "--color=never", *edges)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = output("cargo", "metadata", "--locked", "--format-version=1", f"--filter-platform={TARGET}")
    foreign = (crate for crate in json.loads(metadata)["packages"] if crate["source"])
    return [crate for crate in foreign if (crate["name"], f"v{crate['version']}") in linked]


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()


def standard_texts(statement: str, rust_docs: Path) -> Iterator[str]:
    """The licences that a statement names by their SPDX ids, from the copies that come with Rust."""
    names = set(re.findall(r"[\w.-]+", statement))
    return (read(file) for file in sorted(rust_docs.glob("licenses/*.txt")) if file.stem in names)


def crate_texts(crate: dict[str, Any], rust_docs: Path) -> list[str]:
    # Code that a crate took from elsewhere has its licence in a subfolder.
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    if texts := [read(file) for file in files if LICENCE_FILE.match(file.name) and file.is_file()]:
        return texts
    authors = ", ".join(crate["authors"]) or "not stated"
    statement = f"It has no licence file, and its manifest names {crate['license']}. Authors: {authors}"
    return [statement, *standard_texts(crate["license"], rust_docs)]


def standard_library_texts(rust_docs: Path) -> list[str]:
    page = rust_docs / "COPYRIGHT-library.html"
    # A distribution's Rust keeps it elsewhere. That of scripts/release has it.
    if not page.is_file():
        return ["Copyright The Rust Project Developers. Its licence is MIT OR Apache-2.0."]
    text = html.unescape(re.sub(r"<[^>]*>", "", read(page)))
    notices = "\n".join(line.strip() for line in text.splitlines() if line.strip())
    return [notices, *standard_texts(" ".join(re.findall(r"(?m)^License: (.*)", notices)), rust_docs)]


def document() -> str:
    rust_docs = Path(output("rustc", "--print=sysroot").strip(), "share/doc/rust")
    covered: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates():
        for text in crate_texts(crate, rust_docs):
            covered[text].append(f"{crate['name']} {crate['version']} ({crate['license']})")
    for text in standard_library_texts(rust_docs):
        covered[text].append("The Rust standard library")
    rule = "=" * 100
    sections = ("\n".join([rule, *names, rule, "", text, ""]) for text, names in covered.items())
    return "\n".join([HEAD, *sections])


if __name__ == "__main__":
    sys.stdout.buffer.write(document().encode())
