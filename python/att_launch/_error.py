"""The one exception."""

from typing import Any


class Error(RuntimeError):
    """A failure, with its cause and its fix. `code` is its stable name, such as "too_late".

    `result` is what a failed command printed all the same, such as a profile's manifest.
    """

    def __init__(self, code: str, message: str, result: dict[str, Any] | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.result = result

    def __str__(self) -> str:
        return self.message


def with_hint(message: str, hint: str | None) -> str:
    """A message with its fix, if it has one."""
    return f"{message} ({hint})" if hint else message
