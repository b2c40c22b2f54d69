//! Builds the runtime kernel of a LIR op.

use super::address::AddressResolver;
use super::attention::build_attention;
use super::scalar::build_scalar_kernel;
use super::window::{WindowCodegen, build_depth_first};
use crate::collect::CollectVec;
use crate::lir::op::{CopyKernel, ElementwiseOp, LirKind, LirOp, TypedView};
use crate::lir::rows::RowsOp;
use crate::lir::view::View;
use crate::plan::TensorSlot;
use std::sync::Arc;
use tosa_runtime::kernels::argmax::ArgMax;
use tosa_runtime::kernels::boxed::{BoxedKernel, IntoBoxed};
use tosa_runtime::kernels::bucketize::Bucketize;
use tosa_runtime::kernels::conv::byte_gemm::ByteGemm;
use tosa_runtime::kernels::conv::compressed::PackedGather;
use tosa_runtime::kernels::conv::f64_gemm::F64Gemm;
use tosa_runtime::kernels::elementwise::fused::{FUSED_RANK, FusedElementwise};
use tosa_runtime::kernels::fft::FftColumns;
use tosa_runtime::kernels::movement::copy::{ConcatScalars, IndexedCopy, StridedCopy};
use tosa_runtime::kernels::movement::fill::FillPadding;
use tosa_runtime::kernels::movement::permute::CopyTransposed;
use tosa_runtime::kernels::movement::resize::Bilinear;
use tosa_runtime::kernels::movement::reverse::ReverseRows;
use tosa_runtime::kernels::movement::rows::CopyRows;
use tosa_runtime::kernels::movement::shuffle::ShuffledCopy;
use tosa_runtime::kernels::movement::zip::CopyZipped;
use tosa_runtime::reference::adapter::{CopyBytes, NormalizeBools, ReferenceStep, VIEW_BYTES};
use tosa_runtime::reference::{Lenient, ReferenceKernel};
use tosa_runtime::step::BufferRef;
use tosa_runtime::to_rust::{RustWriter, ToRust};
use tosa_runtime::types::{self, FaultDetail};

/// Returns the scratch bytes that each worker of `op` needs. The kernel defines its scratch layout, which
/// does not depend on addresses, so this asks a kernel that has none yet.
pub(crate) fn compute_scratch_bytes(op: &LirOp) -> usize {
    match &op.kind {
        LirKind::UserCall { arguments, .. } => {
            (arguments.operands.len() + arguments.results.len()) * VIEW_BYTES
        }
        _ => build_kernel(op, AddressResolver(&|_| BufferRef::Arena(0)))
            .map_or(0, |kernel| kernel.scratch_bytes()),
    }
}

/// Returns `None` for a branch, a loop and a call to a user's kernel.
pub(super) fn build_kernel(op: &LirOp, resolver: AddressResolver<'_>) -> Option<BoxedKernel> {
    let is_parallel = op.is_parallel;
    Some(match &op.kind {
        LirKind::Window(op) => WindowCodegen { op, resolver, is_parallel }.build_kernel(),
        LirKind::DepthFirst(op) => build_depth_first(op, resolver, is_parallel),
        LirKind::Attention(op) => Box::new(build_attention(op, resolver, is_parallel)),
        LirKind::ScalarCore(op) => build_scalar_kernel(op, resolver),
        LirKind::Elementwise(op) => build_elementwise(op, resolver, is_parallel),
        LirKind::Copy { kernel, input, output } => {
            build_copy(*kernel, input, output, resolver, is_parallel)
        }
        LirKind::IndexedCopy { input, start, offsets, output, .. } => Box::new(IndexedCopy {
            shape: output.layout.leading_shape(),
            chunk_bytes: output.layout.element_size,
            input: resolver.resolve_at(input, *start, []),
            offsets: resolver.resolve_buffer(offsets),
            output: resolver.resolve_view(output),
            is_parallel,
        }),
        LirKind::Rows(op) => build_rows(op, resolver, is_parallel),
        LirKind::PackedGather { format, weights, indices, dequantized_element, output } => {
            Box::new(PackedGather {
                format: *format,
                weights: resolver.resolve_buffer(weights),
                indices_shape: indices.view.layout.leading_shape(),
                index_element: indices.element,
                indices: resolver.resolve_buffer(&indices.view),
                dequantized_element: *dequantized_element,
                output: resolver.resolve_buffer(output),
            })
        }
        LirKind::ShuffledCopy(op) => Box::new(ShuffledCopy {
            tile_count: op.tiles.layout.shape[0],
            tiles_per_task: op.tiles_per_task,
            tiles: resolver.resolve_buffer(&op.tiles),
            block_count: op.shuffles.layout.shape[0],
            shuffles_per_block: op.shuffles.layout.shape[1] - 1,
            shuffles: resolver.resolve_buffer(&op.shuffles),
            has_gaps: op.has_gaps,
            has_many_inputs: op.inputs.len() > 1,
            inputs: std::array::from_fn(|index| {
                resolver.resolve_view(&op.inputs[index.min(op.inputs.len() - 1)])
            }),
            output: resolver.resolve_view(&op.output),
            flips_sign_bit: op.inputs[0].encoding != op.output.encoding,
            is_parallel,
        }),
        LirKind::FillPadding { padded, interior, pattern } => Box::new(FillPadding {
            shape: interior.layout.leading_shape(),
            chunk_bytes: interior.layout.element_size,
            interior: resolver.resolve_view(interior),
            buffer_bytes: padded.layout.extent(),
            padding_bits: *pattern,
            is_parallel,
        }),
        LirKind::ConcatScalars { inputs, output } => Box::new(ConcatScalars {
            inputs: inputs.iter().map(|input| resolver.resolve_view::<0>(input)).collect_vec(),
            element_bytes: output.layout.element_size,
            output: resolver.resolve_view(output),
        }),
        LirKind::Resize { mode, input, samples, output } => Box::new(Bilinear {
            output_shape: output.layout.leading_shape(),
            pixel_bytes: output.layout.row_length() * size_of::<f32>(),
            mode: *mode,
            input: resolver.resolve_view(input),
            samples: resolver.resolve_buffer(samples),
            output: resolver.resolve_view(output),
            is_parallel,
        }),
        LirKind::ByteGemm(op) => Box::new(ByteGemm {
            lanes: op.lanes,
            output_shape: op.output.layout.leading_shape(),
            task_shape: op.task_shape,
            depth: op.operands[0].layout.row_length(),
            operands: op.operands.each_ref().map(|view| resolver.resolve_view(view)),
            sign_masks: op.operands.each_ref().map(|view| view.encoding.sign_mask() ^ 0x80),
            zero_points: op.zero_points.each_ref().map(|view| resolver.resolve_view(view)),
            output: resolver.resolve_view(&op.output),
            is_parallel,
        }),
        LirKind::F64Gemm { operands, output } => Box::new(F64Gemm {
            output_shape: output.layout.leading_shape(),
            depth: operands[0].layout.row_length(),
            operands: operands.each_ref().map(|view| resolver.resolve_view(view)),
            output: resolver.resolve_view(output),
            is_parallel,
        }),
        LirKind::ArgMax { key_order, input, output } => Box::new(ArgMax {
            shape: input.layout.leading_shape(),
            element_bytes: input.layout.element_size,
            key_order: *key_order,
            input: resolver.resolve_view(input),
            output: resolver.resolve_view(output),
            is_parallel,
        }),
        LirKind::Bucketize { input, trees, threshold_count, output } => Box::new(Bucketize {
            count: output.layout.element_count(),
            input: resolver.resolve_view(input),
            trees: resolver.resolve_view(trees),
            threshold_count: *threshold_count,
            output: resolver.resolve_view(output),
        }),
        LirKind::Fft { inputs, twiddles, outputs: [real, imaginary] } => Box::new(FftColumns {
            row_count: inputs[0].layout.shape[0],
            column_count: inputs[0].layout.shape[1],
            input_real: resolver.resolve_view(&inputs[0]),
            input_imaginary: inputs.get(1).map(|view| resolver.resolve_view(view)),
            twiddles: resolver.resolve_buffer(twiddles),
            output_row_count: real.layout.shape[0],
            output_real: resolver.resolve_view(real),
            output_imaginary: resolver.resolve_view(imaginary),
            is_parallel,
        }),
        LirKind::Reference { kernel, is_lenient, arguments } => {
            let kernel = SharedKernel(Arc::clone(kernel));
            let (operands, results) = (
                build_slots(&arguments.operands, resolver),
                build_slots(&arguments.results, resolver),
            );
            match is_lenient {
                true => Box::new(ReferenceStep { kernel: Lenient(kernel), operands, results }),
                false => Box::new(ReferenceStep { kernel, operands, results }),
            }
        }
        LirKind::UserCall { .. } | LirKind::If { .. } | LirKind::While { .. } => return None,
    })
}

pub(super) fn build_slots(tensors: &[TypedView], resolver: AddressResolver<'_>) -> Vec<TensorSlot> {
    let build_slot = |TypedView { view, element }: &TypedView| TensorSlot {
        buffer: resolver.resolve_buffer(view),
        element: *element,
        shape: view.layout.shape.clone(),
    };
    tensors.iter().map(build_slot).collect_vec()
}

fn build_copy(
    kernel: CopyKernel,
    input: &View,
    output: &View,
    resolver: AddressResolver<'_>,
    is_parallel: bool,
) -> BoxedKernel {
    let (layout, flips_sign_bit) = (&output.layout, input.encoding != output.encoding);
    let build_transpose = || CopyTransposed {
        shape: layout.leading_shape(),
        element_bytes: layout.element_size,
        input: resolver.resolve_view(input),
        output: resolver.resolve_view(output),
        flips_sign_bit,
        is_parallel,
    };
    match kernel {
        CopyKernel::Contiguous => Box::new(CopyBytes {
            input: resolver.resolve_buffer(input),
            output: resolver.resolve_buffer(output),
            byte_count: layout.byte_count(),
        }),
        CopyKernel::NormalizeBools => Box::new(NormalizeBools {
            input: resolver.resolve_buffer(input),
            output: resolver.resolve_buffer(output),
            count: layout.element_count(),
        }),
        CopyKernel::Strided => Box::new(StridedCopy {
            shape: layout.leading_shape(),
            chunk_bytes: layout.element_size,
            input: resolver.resolve_view(input),
            output: resolver.resolve_view(output),
            flips_sign_bit,
            is_parallel,
        }),
        CopyKernel::Transpose => Box::new(build_transpose()),
        CopyKernel::Zip => Box::new(CopyZipped(build_transpose())),
        CopyKernel::ReverseRows => Box::new(ReverseRows {
            row_count: layout.shape[0],
            row_bytes: layout.shape[1] * layout.element_size,
            element_bytes: layout.element_size,
            input: resolver.resolve_view(input),
            output: resolver.resolve_view(output),
        }),
    }
}

fn build_rows(op: &RowsOp, resolver: AddressResolver<'_>, is_parallel: bool) -> BoxedKernel {
    let [sequential, indexed] = op.get_sequential_and_indexed();
    let selector = op.selector.as_ref().unwrap_or(&op.output);
    Box::new(CopyRows {
        mode: op.mode,
        shape: sequential.layout.leading_shape(),
        chunk_bytes: sequential.layout.element_size,
        row_count: indexed.layout.shape[1],
        index_bytes: selector.layout.element_size,
        selector: resolver.resolve_view(selector),
        input: resolver.resolve_view(&op.input),
        output: resolver.resolve_view(&op.output),
        is_parallel,
    })
}

fn build_elementwise(
    op: &ElementwiseOp,
    resolver: AddressResolver<'_>,
    is_parallel: bool,
) -> BoxedKernel {
    // The instructions address the literals, the output and the inputs in this order.
    let literals =
        resolver.resolve_at(op.literals.as_ref().unwrap_or(&op.output), 0, [0; FUSED_RANK]);
    let views = [&op.output].into_iter().chain(&op.inputs);
    let largest_input = op.inputs.iter().zip(2..).max_by_key(|(view, _)| view.layout.extent());
    FusedElementwise {
        shape: op.output.layout.leading_shape(),
        block_rows: op.code.block_rows,
        block_columns: op.code.block_columns,
        tensors: [literals]
            .into_iter()
            .chain(views.map(|view| resolver.resolve_view(view)))
            .collect_vec(),
        prefetched_tensor: largest_input.map_or(1, |(_, index)| index),
        program: op.code.instructions.clone(),
        register_bytes: op.code.register_bytes,
        reduces_across_rows: op.reduces_across_rows,
        is_parallel,
    }
    .into_boxed()
}

/// Delegates to a reference kernel that the LIR also holds.
#[derive(Debug)]
struct SharedKernel(Arc<dyn ReferenceKernel>);

impl ReferenceKernel for SharedKernel {
    fn run(
        &self,
        operands: &[types::View],
        results: &mut [types::ViewMut],
    ) -> Result<(), FaultDetail> {
        self.0.run(operands, results)
    }

    fn run_lenient(
        &self,
        operands: &[types::View],
        results: &mut [types::ViewMut],
    ) -> Result<(), FaultDetail> {
        self.0.run_lenient(operands, results)
    }
}

impl ToRust for SharedKernel {
    fn write_rust(&self, writer: &mut RustWriter) {
        self.0.write_rust(writer);
    }
}
