"""`python -m pawl_bridge MODULE`: serves that benchmark by JSON-RPC 2.0 on stdio, one message a line."""

import faulthandler
import os
import sys
import warnings

from pawl_bridge.process import claim_stdio, end_with_parent
from pawl_bridge.server import Server


def main() -> None:
    requests, responses = claim_stdio()
    end_with_parent()
    faulthandler.enable()
    warnings.simplefilter("ignore")
    Server(sys.argv[1], responses).serve(requests)
    # A thread may be in the middle of a tool call, and nothing here is worth waiting for.
    os._exit(0)


main()
