"""The `att-launch` command of the wheel."""

import os
import signal
import sys

from ._launcher import LAUNCHER


def main() -> None:
    # Python ignores these, and the traced application would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(LAUNCHER, [os.fspath(LAUNCHER), *sys.argv[1:]])


if __name__ == "__main__":
    main()
