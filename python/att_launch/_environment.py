"""The variables that this package sets for its own process, and those that its children get."""

import os

_added: dict[str, str] = {}


def set_default(name: str, value: str) -> None:
    """Sets a variable, unless the user has."""
    if name not in os.environ:
        os.environ[name] = _added[name] = value


def for_application() -> dict[str, str]:
    """The user's own variables. Another application may have another ROCm than this process."""
    return {name: value for name, value in os.environ.items() if _added.get(name) != value}


def for_launcher() -> dict[str, str]:
    """For a launcher that runs no application. This one's preloaded libraries were not made for it."""
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
