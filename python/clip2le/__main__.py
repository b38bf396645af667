"""The `clip2le` on the PATH: the command, shown the libraries that pip has installed."""

import os
import signal
import subprocess
import sys

from . import _binary


def main() -> None:
    words = [_binary.path(), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows cannot replace a process. The child gets Ctrl-C too, and tidies up first.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(words, env=_binary.environment()))
    os.execve(words[0], words, _binary.environment())


if __name__ == "__main__":
    main()
