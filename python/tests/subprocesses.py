"""Runs a new interpreter, for tests that change or observe the state of a process."""

import subprocess
import sys
import textwrap
from pathlib import Path

TIMEOUT_SECONDS = 120


def run_python(*arguments: str, standard_input: str | None = None) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, *arguments]
    return subprocess.run(command, input=standard_input, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)


def run_script(script: str) -> str:
    """Run `script` with NumPy, the package and the test programs imported. Return its standard output."""
    imports = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import tosa_opt; from programs import *\n"
    result = run_python("-c", imports + textwrap.dedent(script))
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
