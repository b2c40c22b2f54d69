"""`python -m tosa_opt` runs the tosa-opt program."""

import signal
import sys

from ._native import run_program

if __name__ == "__main__":
    # Python's handler would run only after the program returns.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(0 if run_program(["tosa-opt", *sys.argv[1:]]) else 1)
