"""Brings an environment of conda-forge's packages up to date: conda_install.py PREFIX SPEC...

It needs only py-rattler from PyPI, so no conda and no root.
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str, *specs: str) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    # One of rattler's threads may still call into Python, which crashes if that is shutting down.
    os._exit(0)
