"""Optimize, run and compile TOSA models.

    model = tosa_opt.load("model.tflite", threads=1)
    outputs = model.run(x, mask=m)
    text = tosa_opt.optimize(source, "--tosa-infer-shapes --canonicalize")

`tosa_opt.reference_model` replaces Arm's `tosa_reference_model`, and `python -m tosa_opt` runs the tosa-opt program.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._errors import Error, InputError, ProgramError, UnpredictableError
from ._kernel import Kernel
from ._native import Model, Outputs, Profile, Quantization, Session, StepProfile, TensorInfo
from ._source import Source, normalize_source

__all__ = [
    "Error",
    "InputError",
    "Model",
    "Outputs",
    "Profile",
    "ProgramError",
    "Quantization",
    "Session",
    "StepProfile",
    "TensorInfo",
    "UnpredictableError",
    "load",
    "optimize",
]
__version__: str = _native.VERSION

Sequence.register(Outputs)


def load(
    source: Source,
    *,
    function: str | None = None,
    threads: int | None = None,
    strict: bool = False,
    kernels: Mapping[str, Callable[..., Any]] | None = None,
    feedback: Mapping[Any, str | int] | None = None,
    backend: Literal["direct", "reference"] = "direct",
    simd: str | None = None,
    memory_limit: int | None = None,
    loop_limit: int | None = None,
    plan_limit: int | None = None,
) -> Model:
    """Load MLIR text or bytecode, a .tosa file or a .tflite file, and prepare it to run.

    Args:
        source: A path, the bytes of a file, MLIR text, or an MLIR module object such as torch-mlir returns.
        function: The function to run. By default `main`, or else the only public one.
        threads: The maximum number of threads of one run. By default, the number of cores.
        strict: Raise `UnpredictableError` wherever a REQUIRE of the specification fails, as on an integer overflow.
        kernels: The function for each `tosa.custom` op and each declared function, by name. It takes the operands as
            arrays, and returns an array or a tuple of them. If it has the parameters `domain` or `attributes`, it
            also gets these attributes of the op.
        feedback: For the name or index of an output, that of the input which receives it in a session's next run.
        backend: "reference" runs each op's reference kernel, with no optimization.
        simd: The instruction set, such as "avx2". By default, the fastest that the CPU supports.
        memory_limit: The maximum size in bytes of the constants and one run's tensors. By default 16 GiB.
        loop_limit: The maximum number of `while_loop` iterations in one run. By default 10,000,000.
        plan_limit: The number of input shapes whose plans are cached. By default 256.

    Raises:
        OSError: The file cannot be read.
        ProgramError: The program is invalid, or cannot run.
    """
    keywords = {
        "function": function,
        "threads": threads,
        "strict": strict,
        "kernels": {name: Kernel(name, kernel) for name, kernel in (kernels or {}).items()},
        "feedback": list((feedback or {}).items()),
        "backend": backend,
        "simd": simd,
        "memory_limit": memory_limit,
        "loop_limit": loop_limit,
        "plan_limit": plan_limit,
    }
    return Model(normalize_source(source), keywords)


def optimize(source: Source, flags: str | Sequence[str] = ()) -> str:
    """Run passes on a program, and return the text that tosa-opt would print.

    Args:
        source: As for `load`.
        flags: The passes and other flags of tosa-opt, as a list or as one string with shell quoting.

    Raises:
        ProgramError: The program is invalid, or a pass fails.
        ValueError: A flag is invalid.
    """
    return _native.optimize(normalize_source(source), shlex.split(flags) if isinstance(flags, str) else list(flags))
