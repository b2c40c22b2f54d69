"""The sources and options of `load`, and what a model reports about itself."""

import importlib.metadata
import pickle
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from programs import (
    COUNT,
    REPOSITORY_ROOT,
    SUBTRACT,
    XOR_PATH,
    create_f32,
    create_i32,
    format_identity,
    format_large_constant,
    format_op,
)

import tosa_opt

BITS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)


class FakeMlirModule:
    """The part of a module of MLIR's bindings that `load` uses."""

    @property
    def operation(self) -> "FakeMlirModule":
        return self

    def get_asm(self, binary: bool) -> bytes | str:
        return XOR_PATH.read_bytes() if binary else XOR_PATH.read_text()


CONTENT = XOR_PATH.read_bytes()


@pytest.mark.parametrize(
    "source",
    [XOR_PATH, str(XOR_PATH), CONTENT, bytearray(CONTENT), memoryview(CONTENT), CONTENT.decode(), FakeMlirModule()],
    ids=["path", "str", "bytes", "bytearray", "memoryview", "text", "module"],
)
def test_each_kind_of_source_loads(source: Path) -> None:
    assert tosa_opt.load(source).run(BITS)["xor"].tolist() == [0, 1, 1, 0]


def test_text_on_one_line_is_not_a_path() -> None:
    assert tosa_opt.load(" ".join(format_identity("1xi32").split())).run(create_i32(7))[0] == 7


def test_a_missing_file_raises_file_not_found(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError) as raised:
        tosa_opt.load(tmp_path / "module {1}.mlir")
    assert raised.value.filename == str(tmp_path / "module {1}.mlir")


def test_an_invalid_program_raises_an_error_with_its_location() -> None:
    with pytest.raises(tosa_opt.ProgramError, match=r"<text>:4:30: error: .*%c"):
        tosa_opt.load(SUBTRACT.replace("sub %a, %b", "sub %a, %c"))
    with pytest.raises(TypeError, match="source must be a path.*but has type int"):
        tosa_opt.load(3)  # type: ignore[arg-type]


def test_a_truncated_file_raises_an_error() -> None:
    content = (REPOSITORY_ROOT / "tests/tflite/fixtures/signatures.tflite").read_bytes()
    for length in range(0, len(content) // 2, 37):
        with pytest.raises(tosa_opt.ProgramError):
            tosa_opt.load(content[:length])


@pytest.mark.parametrize(
    ("name", "value"),
    [("threads", 0), ("threads", -1), ("threads", "2"), ("simd", "mmx"), ("backend", "gpu"), ("memory_limit", 1 << 70)],
)
def test_an_invalid_option_is_named(name: str, value: object) -> None:
    with pytest.raises(ValueError, match=name):
        tosa_opt.load(XOR_PATH, **{name: value})  # type: ignore[arg-type]


def test_options_reach_the_library() -> None:
    reference_steps = tosa_opt.load(XOR_PATH, backend="reference", simd="portable").profile(BITS).steps
    assert "reference" in {step.kernel for step in reference_steps}
    with pytest.raises(tosa_opt.ProgramError, match='no function is named "other"'):
        tosa_opt.load(XOR_PATH, function="other")
    with pytest.raises(MemoryError, match="over the limit of 1000"):
        tosa_opt.load(format_identity("1000xf32"), memory_limit=1000)
    with pytest.raises(tosa_opt.Error, match="loop limit of 5") as raised:
        tosa_opt.load(COUNT, loop_limit=5).run(create_i32(6), create_i32(1))
    assert not isinstance(raised.value, tosa_opt.UnpredictableError)


def test_a_runtime_error_names_the_op_and_its_location() -> None:
    model = tosa_opt.load(format_op("tosa.intdiv {}", "1xi32", "1xi32"))
    with pytest.raises(tosa_opt.UnpredictableError, match=r"<text>:2:\d+: error: tosa.intdiv failed: .*zero"):
        model.run(create_i32(1), create_i32(0))
    assert model.run(create_i32(6), create_i32(2))[0] == 3


def test_strict_reports_an_overflow() -> None:
    inputs = create_i32(2**31 - 1), create_i32(1)
    assert tosa_opt.load(SUBTRACT).run(*inputs)["sum"] == -(2**31)
    with pytest.raises(tosa_opt.UnpredictableError, match="tosa.add"):
        tosa_opt.load(SUBTRACT, strict=True).run(*inputs)


def test_inputs_and_outputs_are_described() -> None:
    model = tosa_opt.load(XOR_PATH)
    (bits,), (xor,) = model.inputs, model.outputs
    assert (bits.name, bits.shape, bits.dtype, bits.element_type) == ("bits", (None, 2), np.dtype("f4"), "f32")
    assert (xor.name, xor.shape, xor.quantization) == ("xor", (None,), None)
    assert repr(model) == "<Model @main(bits: ?x2xf32) -> (xor: ?xf32)>"
    assert tosa_opt.load(format_identity("*xi48")).inputs[0].shape is None
    with pytest.raises(ValueError, match='"bits" has no per-tensor quantization'):
        bits.quantize(BITS)


def test_a_quantized_tensor_converts_real_values() -> None:
    (info,) = tosa_opt.load(format_identity("4x!quant.uniform<i8:f32, 0.5:-3>")).inputs
    assert info.quantization is not None
    assert (info.dtype, info.quantization.scale, info.quantization.zero_point) == (np.dtype("i1"), 0.5, -3)
    integers = info.quantize(create_f32(0.25, -0.25, 1000, 2))
    assert (integers.dtype, integers.tolist()) == (np.dtype("i1"), [-2, -4, 127, 1])
    assert info.dequantize(integers).tolist() == [0.5, -0.5, 65, 2]
    with pytest.raises(tosa_opt.InputError, match="float32.*float64"):
        info.quantize(np.zeros(4))


def test_a_profile_lists_the_steps() -> None:
    profile = tosa_opt.load(COUNT).profile(create_i32(5), create_i32(1))
    assert [step.calls for step in profile.steps if "add" in step.label] == [5]
    assert all(step.microseconds > 0 for step in profile.steps)
    assert "GMAC/s" in str(profile)


def test_the_summary_describes_the_selected_function() -> None:
    text = SUBTRACT + format_identity("3xf16").replace("@main", "@other")
    assert "inputs      input_0: 3xf16\n" in tosa_opt.load(text, function="other").summary()


def test_a_notebook_gets_the_svg() -> None:
    model = tosa_opt.load(XOR_PATH)
    assert model._repr_svg_() == model.emit_svg()
    assert any("matmul" in text for text in ElementTree.fromstring(model.emit_svg()).itertext())


def test_emitted_rust_computes_the_result(tmp_path: Path) -> None:
    model = tosa_opt.load(SUBTRACT)
    (tmp_path / "model.rs").write_text(model.emit_rust(target="cortex-m4"))
    (tmp_path / "main.rs").write_text("""mod model;
        fn main() {
            let mut model = model::Model::new(vec![0; model::ARENA_BYTES]);
            (*model.inputs().left, *model.inputs().right) = ([5], [3]);
            print!("{:?}", model.run().unwrap().difference);
        }""")
    subprocess.run(["rustc", "--edition=2024", "main.rs", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "main") == b"[2]"
    with pytest.raises(ValueError, match='unknown target "z80"'):
        model.emit_rust(target="z80")


ELEMENT_COUNT = 200_000  # The file is then large enough to be read lazily.


@pytest.mark.parametrize("batch_size", ["1", "?"])
def test_a_model_outlives_its_file(tmp_path: Path, batch_size: str) -> None:
    path = tmp_path / "model.mlir"
    path.write_text(format_large_constant(ELEMENT_COUNT, f"{batch_size}x{ELEMENT_COUNT}"))
    model = tosa_opt.load(path)
    path.unlink()
    for copy in (model, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.run(np.ones((1, ELEMENT_COUNT), np.int32))[0][0], np.arange(ELEMENT_COUNT) + 1)


def test_a_file_that_is_rewritten_in_place_is_not_pickled(tmp_path: Path) -> None:
    path = tmp_path / "model.mlir"
    path.write_text(format_large_constant(ELEMENT_COUNT, f"1x{ELEMENT_COUNT}"))
    model = tosa_opt.load(path)
    path.write_text(SUBTRACT)
    assert model.run(np.ones((1, ELEMENT_COUNT), np.int32))[0][0, -1] == ELEMENT_COUNT
    with pytest.raises(OSError, match="modified after it was opened"):
        pickle.dumps(model)


def test_the_distribution_needs_only_numpy_and_installs_no_script() -> None:
    distribution = importlib.metadata.distribution("tosa-opt")
    assert distribution.version == tosa_opt.__version__
    assert distribution.requires == ["numpy>=1.23"]
    assert not distribution.entry_points
    assert "-abi3-" in (distribution.read_text("WHEEL") or "")
