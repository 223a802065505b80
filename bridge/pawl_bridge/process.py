"""The bridge as a child process."""

import ctypes
import os
import signal
import sys
from typing import BinaryIO

PR_SET_PDEATHSIG = 1


def claim_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Keeps stdin and stdout for the protocol. Whatever upstream prints goes to stderr."""
    requests = os.fdopen(os.dup(0), "rb")
    responses = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, responses


def end_with_parent() -> None:
    """The end of stdin ends the bridge, but a tool that holds the interpreter lock keeps it from noticing.

    So Linux is asked to kill it. On Windows, Node's job object does the same.
    """
    # A terminal sends Ctrl-C to the whole process group, and the parent decides how to stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
