//! The Fourier transform, and the parts of complex numbers.

use tosa_dialect::NewOp;

use super::prelude::*;

/// Returns the real and the imaginary part of input 0.
pub fn split_complex<'g>(op: &Operator<'g>) -> Result<[Node<'g>; 2]> {
    ensure!(op.graph, op.get_input_tensor(0)?.is_complex(), "input 0 must be COMPLEX64");
    let x = op.scope.importer.get_value(op.get_binding(0)?)?;
    let axis = x.resolve_axis(-1)?;
    Ok([0, 1].map(|part| x.slice(axis, part.into(), 1.into()).reshape_axis(axis, &[])))
}

pub fn lower_complex_abs(op: &Operator<'_>) -> Result {
    let [real, imaginary] = split_complex(op)?;
    op.bind((real * real + imaginary * imaginary).sqrt())
}

pub fn lower_rfft2d(op: &Operator<'_>) -> Result {
    let (mut x, lengths) = (op.get_node(0)?, op.get_ints(1)?);
    ensure!(op.graph, lengths.len() == 2, "input 1 must have 2 sizes");
    let first_axis = x.resolve_axis(-2)?;
    let batch = x.get_sizes()[..first_axis].to_vec();
    for (axis, &length) in (first_axis..).zip(&lengths) {
        let padding = [0, (length - x.get_static_size(axis)?).max(0)].map(Size::Static);
        x = x.pad(axis, &padding, x.create_scalar(0.0)).slice(axis, 0.into(), length.into());
    }
    let images = x.reshape(&[multiply_sizes(&batch), lengths[0].into(), lengths[1].into()]);
    let parts = op.graph.insert_variadic(
        NewOp::new(OpKind::Rfft2d),
        &[images],
        vec![Type::unranked(x.element()); 2],
    )?;
    let pairs = op.graph.concat(&[parts[0].insert_axis(3), parts[1].insert_axis(3)], 3);
    op.bind(pairs.reshape_axis(0, &batch))
}
