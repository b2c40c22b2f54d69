//! Lowers a window group to one step for each region of its outputs.

use super::narrow_pixels::prepare_narrow_pixels;
use super::operands::{
    convert_encoding, prepare_input_in_any_encoding, prepare_output, prepare_residual,
};
use super::step::{WindowOperands, WindowStep, build_step};
use super::weights::Weights;
use crate::analysis::layout::Layout;
use crate::analysis::ops::get_spec;
use crate::fusion::window::{ComputeType, WindowGroup};
use crate::lir::op::LirKind;
use crate::lir::view::Int8Encoding;
use crate::lower::context::Context;
use crate::lower::elementwise::convert::emit_narrowing;
use tosa_runtime::types::ElementType;

pub(in crate::lower) fn lower_window_group<'m>(
    cx: &mut Context<'m>,
    group: &WindowGroup<'m>,
    weights: &Weights,
) {
    let (result, input) = (get_spec(group.result()), prepare_input_in_any_encoding(cx, group));
    let needs_narrowing =
        group.compute_type == ComputeType::F32 && result.element != ElementType::F32;
    let output = match needs_narrowing {
        true => cx
            .builder
            .allocate(Layout::dense(&result.shape, size_of::<f32>()), Int8Encoding::Signed),
        false => prepare_output(cx, group),
    };
    let residual = group.epilogue.residual.map(|residual| prepare_residual(cx, group, residual));
    let mut operands = WindowOperands { input, output, residual, stage_channels: None };
    let window = prepare_narrow_pixels(&mut cx.builder, group, &mut operands);
    operands.input = convert_encoding(cx, group, operands.input);
    let regions = window.list_regions();
    for (index, region) in regions.iter().enumerate() {
        let WindowStep { op, cycles, mut metadata } =
            build_step(cx, group, weights, &operands, region);
        metadata.mac_count /= regions.len() as u64;
        if needs_narrowing || index + 1 < regions.len() {
            metadata = metadata.into_partial();
        }
        cx.builder.push_parallel(LirKind::Window(Box::new(op)), cycles, metadata);
    }
    if needs_narrowing {
        emit_narrowing(cx, group.result(), operands.output);
    }
}
