"""`optimize` and `python -m tosa_opt`."""

from pathlib import Path

import numpy as np
import pytest
from programs import SUBTRACT, XOR_PATH, format_identity
from subprocesses import run_python

import tosa_opt

FLAGS = ["--tosa-input-shape=args=arg0:4x2", "--tosa-infer-shapes", "-canonicalize"]


def test_the_function_and_the_program_print_the_same_text() -> None:
    text = tosa_opt.optimize(XOR_PATH, FLAGS)
    assert text == tosa_opt.optimize(XOR_PATH.read_bytes(), " ".join(FLAGS))
    assert text == run_python("-m", "tosa_opt", *FLAGS, standard_input=XOR_PATH.read_text()).stdout
    model = tosa_opt.load(text)
    assert model.inputs[0].shape == (4, 2)
    assert model.run(np.eye(4, 2, dtype=np.float32))[0].tolist() == [1, 1, 0, 0]


def test_flags_have_shell_quoting() -> None:
    text = tosa_opt.optimize(format_identity("1xf32"), "--pass-pipeline='builtin.module(cse, symbol-dce)' --mlir-print-op-generic")
    assert '"func.func"' in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--canonicalise", "unexpected argument '--canonicalise'"),
        ("--pass-pipeline=builtin.module(unknown)", "unknown"),
        ("-o out.mlir", "only the program tosa-opt accepts -o"),
        ("--emit-rust", "only the program"),
        ("--help", "Usage"),
    ],
)
def test_an_invalid_flag_raises_an_error(flags: str, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        tosa_opt.optimize(SUBTRACT, flags)


def test_a_failed_pass_raises_an_error_with_its_location() -> None:
    with pytest.raises(tosa_opt.ProgramError, match=r"<text>:2:\d+: error: .*f64"):
        tosa_opt.optimize(format_identity("1xf64"), "--tosa-validate")


def test_the_program_has_the_exit_statuses_of_tosa_opt() -> None:
    assert run_python("-m", "tosa_opt", "--version").stdout == f"tosa-opt {tosa_opt.__version__}\n"
    assert run_python("-m", "tosa_opt", standard_input="not MLIR").returncode == 1
    assert run_python("-m", "tosa_opt", "--unknown").returncode == 2


def test_emitted_code_quotes_the_command_without_the_interpreter(tmp_path: Path) -> None:
    path = tmp_path / "model.rs"
    result = run_python("-m", "tosa_opt", "--emit-rust", "-o", str(path), standard_input=SUBTRACT)
    assert result.returncode == 0, result.stderr
    assert 'Command: "tosa-opt --emit-rust"' in path.read_text()
