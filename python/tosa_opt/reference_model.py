"""A replacement for Arm's `tosa_reference_model`: `from tosa_opt import reference_model as tosa_reference_model`."""

import enum
import os
import sys
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ._native import run_reference_model

__all__ = ["GraphStatus", "ThreadingPolicy", "run"]


class GraphStatus(enum.IntEnum):
    """Whether the specification defines the outputs of a run."""

    TOSA_VALID = 0
    TOSA_UNPREDICTABLE = 1
    TOSA_ERROR = 2


class ThreadingPolicy(enum.IntEnum):
    """Accepted for compatibility. `OMP_NUM_THREADS` limits the threads under both policies."""

    AUTOMATIC = 0
    INHERIT = 1


def run(
    tosa_binary: bytes | bytearray | str,
    inputs: Sequence[NDArray[Any]],
    *,
    inst_id: int = 0,
    debug_filename: str | None = None,
    is_unbuffered: bool = False,
    debug_mode: str | None = None,
    verbosity: str = "NONE",
    dump_intermediates: int = 0,
    initialize_variable_tensor_from_numpy: int = 0,
    fp_format: str = "0.5",
    precise_mode: int = 0,
    bounds_mode: bool = False,
    tosa_level: str = "NONE",
    threading_policy: ThreadingPolicy = ThreadingPolicy.AUTOMATIC,
) -> tuple[list[NDArray[Any]], GraphStatus]:
    """Validate a graph, and run it once with the checks of the specification.

    The parameters that are not listed below only control the logs of Arm's model, and have no effect.

    Args:
        tosa_binary: The content of a .tosa file.
        inputs: An array for each input. Only its size in bytes must match, unless the input's shape is dynamic.
        debug_filename: The file that receives the reason for a status other than TOSA_VALID, instead of standard error.
        initialize_variable_tensor_from_numpy: Variables have their initial values either way.
        precise_mode: Supported only for integer outputs, which it does not change.
        bounds_mode: Not supported.
        tosa_level: "NONE" or "EIGHTK". A graph that exceeds the level has the status TOSA_UNPREDICTABLE.

    Returns:
        The outputs, and the status. Elements of bf16 and fp8 have the opaque types V2 and V1.

    Raises:
        ValueError: The graph, an input or `tosa_level` is invalid.
    """
    if tosa_level not in ("NONE", "EIGHTK"):
        raise ValueError(f"tosa_level must be NONE or EIGHTK, but is {tosa_level!r}")
    if bounds_mode:
        raise NotImplementedError("bounds_mode is not supported")
    content = tosa_binary.encode() if isinstance(tosa_binary, str) else bytes(memoryview(tosa_binary))
    outputs, status, reason = run_reference_model(("<graph>", content), list(inputs), tosa_level == "EIGHTK", _get_thread_count())
    if precise_mode and any(output.dtype.kind in "fV" for output in outputs):
        raise NotImplementedError("precise_mode is not supported for floating-point outputs")
    report = "" if reason is None else f"{GraphStatus(status).name}: {reason}\n"
    if debug_filename is not None:
        with open(debug_filename, "w", encoding="utf-8") as file:
            file.write(report)
    elif report:
        print(report, end="", file=sys.stderr)
    return outputs, GraphStatus(status)


def _get_thread_count() -> int | None:
    """Return the first value of OMP_NUM_THREADS, which Arm's model also obeys, if it is valid."""
    value = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return (int(value) or None) if value.isdecimal() else None
