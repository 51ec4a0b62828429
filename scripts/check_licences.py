#!/usr/bin/env python3
"""Fails if a package in `cargo metadata`, given on stdin, has a licence that an MIT program cannot ship."""

import json
import re
import sys

# Permissive licences only: all is linked statically, and the tool is loaded into other people's programs.
ALLOWED = {
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Zlib",
}
INNERMOST_GROUP = re.compile(r"\(([^()]*)\)")


def is_allowed(expression: str) -> bool:
    """Whether an SPDX expression can be met. AND binds tighter than OR, which old crates write as a slash."""
    while group := INNERMOST_GROUP.search(expression):
        stand_in = "MIT" if is_allowed(group[1]) else "refused"
        expression = expression.replace(group[0], stand_in)
    choices = re.split(r" OR |/", expression)
    return any(all(name.strip() in ALLOWED for name in choice.split(" AND ")) for choice in choices)


def main() -> int:
    packages = json.load(sys.stdin)["packages"]
    refused = [package for package in packages if not is_allowed(package["license"] or "")]
    for package in refused:
        licence = package["license"] or "none stated"
        print(f"{package['name']} {package['version']}: licence not allowed: {licence}", file=sys.stderr)
    print(f"{len(packages) - len(refused)} of {len(packages)} packages have an allowed licence")
    return 1 if refused else 0


if __name__ == "__main__":
    sys.exit(main())
