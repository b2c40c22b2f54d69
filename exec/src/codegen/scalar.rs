//! Builds the kernels for a scalar core.

use super::address::AddressResolver;
use crate::collect::CollectVec;
use crate::lir::scalar::{LayerOp, ScalarCoreOp};
use crate::lir::view::View;
use std::sync::Arc;
use tosa_runtime::kernels::boxed::BoxedKernel;
use tosa_runtime::scalar_core::layer::{ImageRef, RowPipeline, ScalarLayer};
use tosa_runtime::scalar_core::program::{PROGRAM_RANK, ScalarProgram};
use tosa_runtime::scalar_core::shared::SharedAlgorithm;
use tosa_runtime::scalar_core::window::WindowAxis;

pub(super) fn build_scalar_kernel(op: &ScalarCoreOp, resolver: AddressResolver<'_>) -> BoxedKernel {
    match op {
        ScalarCoreOp::Layer(layer) => Box::new(merge_rows(build_layer(layer, resolver, &|_| None))),
        ScalarCoreOp::Pipeline(pipeline) => {
            let build = |layer| build_layer(layer, resolver, &|view| pipeline.find_ring_rows(view));
            Box::new(RowPipeline {
                layers: pipeline.layers.iter().map(build).collect_vec(),
                schedule: resolver.resolve_buffer(&pipeline.schedule),
                row_count: pipeline.schedule.layout.element_count(),
            })
        }
        ScalarCoreOp::Program(program) => {
            let views = [&program.output].into_iter().chain(&program.inputs);
            let tables =
                program.tables.iter().map(|table| resolver.resolve_at(table, 0, [0; PROGRAM_RANK]));
            Box::new(ScalarProgram {
                shape: program.output.layout.leading_shape(),
                tensors: views.map(|view| resolver.resolve_view(view)).chain(tables).collect_vec(),
                instructions: program.instructions.clone(),
                register_count: program.register_count,
            })
        }
    }
}

fn build_layer(
    layer: &LayerOp,
    resolver: AddressResolver<'_>,
    find_ring_rows: &dyn Fn(&View) -> Option<usize>,
) -> ScalarLayer<SharedAlgorithm> {
    let resolve_image = |view: &View| ImageRef {
        pixels: resolver.resolve_view(view),
        ring_rows: find_ring_rows(view).unwrap_or(0),
    };
    ScalarLayer {
        algorithm: SharedAlgorithm(Arc::clone(&layer.algorithm)),
        shape: layer.shape,
        input: resolve_image(&layer.input),
        residual: layer.residual.as_ref().map(resolve_image),
        weights: layer.weights.as_ref().map(|view| resolver.resolve_buffer(view)),
        output: resolve_image(&layer.output),
    }
}

/// Makes the adjacent rows of a pointwise layer one row, so that only its last tile is partial.
fn merge_rows(mut layer: ScalarLayer<SharedAlgorithm>) -> ScalarLayer<SharedAlgorithm> {
    let (height, width) = (layer.shape.rows.output_size, layer.shape.columns.output_size);
    let has_adjacent_rows = |image: &ImageRef| {
        let [_, row_stride, pixel_stride] = image.pixels.strides;
        row_stride == width * pixel_stride
    };
    if layer.shape.is_pointwise()
        && [layer.input, layer.output].iter().chain(&layer.residual).all(has_adjacent_rows)
    {
        layer.shape.rows = WindowAxis::pointwise(1);
        layer.shape.columns = WindowAxis::pointwise(height * width);
    }
    layer
}
