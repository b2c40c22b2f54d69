//! Fourier transforms over the last two axes.

use super::prelude::*;

const PLANES: Constraint = Constraint::Tensor(RankConstraint::Exactly(3), ElementConstraint::Float);

const TRANSFORM: OpDef = OpDef {
    results: &[OperandDef::new("output_real", PLANES), OperandDef::new("output_imag", PLANES)],
    types: TypeTable::uniform(&[&[row(&[F32], extensions(&[Ext::Fft]))]]),
    ..OpDef::BASE
};

pub static FFT2D: OpDef = OpDef {
    name: "tosa.fft2d",
    summary: "The Fourier transform of complex data over the last two axes, or its unscaled inverse.",
    operands: &[OperandDef::new("input_real", PLANES), OperandDef::new("input_imag", PLANES)],
    attrs: &[AttrDef::new(Name::Inverse, AttrKind::Bool), AttrDef::LOCAL_BOUND],
    verify: verify_complex,
    shape: ShapeRule::PerResult(|op, _, result| op.operand(result).shape().map(Dims::from_slice)),
    kernel: Some(|op| Box::new(reference::RefFft2d { inverse: op.bool_attr(Name::Inverse) })),
    ..TRANSFORM
};

pub static RFFT2D: OpDef = OpDef {
    name: "tosa.rfft2d",
    summary: "The Fourier transform of real data over the last two axes, without its redundant half.",
    operands: &[OperandDef::new("input_real", PLANES)],
    attrs: &[AttrDef::LOCAL_BOUND],
    verify: verify_real,
    shape: ShapeRule::FromTypes(infer_half_spectrum_shape),
    kernel: Some(|_| Box::new(reference::RefRfft2d)),
    ..TRANSFORM
};

fn infer_half_spectrum_shape(op: Op<'_>) -> Option<Dims> {
    let mut shape = get_input_shape(op)?;
    let width = shape.get_mut(2)?;
    *width = to_size(to_static_size(*width).map(|width| width / 2 + 1));
    Some(shape)
}

fn verify_planes(op: Op<'_>) -> CheckResult {
    let (real, imaginary) = (op.result(0).ty(), op.result(1).ty());
    let are_compatible = real.is_compatible(imaginary);
    ensure!(op, are_compatible, "gives two results of one type, not {real} and {imaginary}");
    for index in 0..op.operand_count() {
        check_same_element(op, index)?;
        for size in [1, 2].map(|axis| op.operand(index).dim(axis)) {
            let is_power = size == DYNAMIC || size.count_ones() == 1;
            ensure!(
                op[index],
                is_power,
                "needs a height and width that are powers of two, not {size}"
            );
        }
    }
    Ok(())
}

fn verify_complex(op: Op<'_>) -> CheckResult {
    verify_planes(op)?;
    let values = [op.operand(0), op.operand(1), op.result(0), op.result(1)];
    for (axis, description) in ["batch size", "height", "width"].into_iter().enumerate() {
        unify_sizes(op, description, &values.map(|value| (value, axis)))?;
    }
    Ok(())
}

fn verify_real(op: Op<'_>) -> CheckResult {
    verify_planes(op)?;
    infer_half_spectrum_shape(op).map_or(Ok(()), |shape| check_result_shape(op, 0, &shape))
}
