//! Lowers an elementwise group that is one lookup table or one quantized binary op to a layer.

use super::operands::{LayerOperands, push_scalar_op};
use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use crate::fusion::elementwise::ElementwiseGroup;
use crate::lir::metadata::{StepMetadata, make_label};
use crate::lir::scalar::ScalarCoreOp;
use crate::lir::view::{Int8Encoding, View};
use crate::lower::context::Context;
use crate::lower::destination::{OutputConstraints, assign_output};
use crate::lower::elementwise::lut::find_lookup_tables;
use crate::lower::elementwise::quantized_binary::{BinaryFunction, QuantizedBinaryOp};
use crate::pack::scalar::to_fixed_scale;
use std::sync::Arc;
use tosa_runtime::kernels::elementwise::int8::QuantizedAddParams;
use tosa_runtime::scalar_core::bytewise::{ScalarInt8Add, ScalarInt8Mul, ScalarLookup};
use tosa_runtime::scalar_core::window::WindowAlgorithm;

/// Lowers `group` if it is such an op, and the rows of its operands are contiguous.
pub(in crate::lower) fn lower_bytewise_group<'m>(
    cx: &mut Context<'m>,
    group: &ElementwiseGroup<'m>,
) -> Option<()> {
    let (result, inputs) = (group.last_op().result(0), group.list_inputs());
    let spec = get_spec(result);
    (spec.element.size() == 1 && spec.shape.len() <= 4 && group.reduced_axis.is_none())
        .then_some(())?;
    let mut tables = find_lookup_tables(&cx.scope.constants, group);
    let table = tables.remove(&result.id()).filter(|table| inputs.contains(&table.index));
    let ((name, algorithm), values): ((_, Arc<dyn WindowAlgorithm>), _) = match &table {
        Some(table) => (("scalar_lookup", Arc::new(ScalarLookup)), vec![table.index]),
        None => {
            let binary = QuantizedBinaryOp::find(&cx.scope.constants, group.last_op(), &|op| {
                group.ops.contains(&op)
            })?;
            let values = binary.list_computed_operands();
            (values.len() == 2 && values.iter().all(|value| inputs.contains(value)))
                .then_some(())?;
            (select_binary_algorithm(binary.function), values)
        }
    };
    let to_image =
        |view: &View| view.with_layout(view.layout.broadcast(&spec.shape).expand_rank(4));
    let views = values.iter().map(|&value| to_image(&cx.materialize(value))).collect_vec();
    let is_supported =
        |view: &View| view.encoding == Int8Encoding::Signed && view.layout.has_contiguous_rows();
    views.iter().all(is_supported).then_some(())?;

    let constraints = OutputConstraints {
        encoding: Some(Int8Encoding::Signed),
        ..OutputConstraints::contiguous_rows(result)
    };
    let output = to_image(&assign_output(cx, result, constraints));
    let weights = table.map(|table| cx.builder.store_constant(table.entries()));
    let operands = LayerOperands::new(views[0].clone(), views.get(1).cloned(), output, None);
    let metadata = StepMetadata::new(make_label(group.ops.iter().copied()), &values, &[result]);
    let layer = operands.into_layer(name, algorithm, weights);
    push_scalar_op(
        &mut cx.builder,
        ScalarCoreOp::Layer(layer),
        metadata.with_source(group.last_op()),
    );
    Some(())
}

fn select_binary_algorithm(function: BinaryFunction) -> (&'static str, Arc<dyn WindowAlgorithm>) {
    match function {
        BinaryFunction::Product { zero_points, scale, range } => (
            "scalar_s8_mul",
            Arc::new(ScalarInt8Mul { zero_points, scale: to_fixed_scale(scale), range }),
        ),
        // The fit is for operands and a result that are offset by 128.
        BinaryFunction::Sum(QuantizedAddParams { factors: [low, high], offset, shift, bounds }) => {
            let join = |low: i32, high: i32| i64::from(low) + (i64::from(high) << 16);
            let factors = [16, 0].map(|bits| join(low << bits >> 16, high << bits >> 16));
            let algorithm = ScalarInt8Add {
                factors: factors.map(|factor| factor as i32),
                offset: join(offset[0], offset[1])
                    + 128 * (factors[0] + factors[1] - (1 << (16 + shift))),
                shift: shift as u32,
                bounds: bounds.map(|bound| (bound & 255) - 128),
            };
            ("scalar_s8_add", Arc::new(algorithm))
        }
    }
}
