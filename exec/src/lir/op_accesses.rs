//! The memory that each op reads and writes. Liveness, in-place reuse, the verifier and the printer all
//! work from these declarations.

use super::access::Access;
use super::attention::{AttentionOp, COLUMN_AXIS, ROW_AXIS};
use super::op::{CopyKernel, ElementwiseOp, LirKind, LirOp};
use super::view::{BufferId, View};
use super::window::{Microkernel, WindowKernel, WindowOp};
use crate::collect::CollectVec;
use tosa_runtime::microkernel::MAX_NARROW_COLUMNS;
use tosa_runtime::simd::vector::{BLOCK_BYTES, LANES, VECTOR_BYTES};

/// The over-read of a kernel that may load a whole vector at any element.
const VECTOR_OVERREAD: usize = VECTOR_BYTES - 1;

impl LirKind {
    /// Lists what the op itself reads, and then what it writes. The ops of its regions are not included.
    pub fn list_accesses(&self) -> Vec<Access> {
        let (read, write) = (Access::read, Access::write);
        match self {
            Self::Window(op) => list_window_accesses(op),
            Self::DepthFirst(op) => [&op.producer, &op.consumer]
                .into_iter()
                .flat_map(list_window_accesses)
                .collect_vec(),
            Self::Attention(op) => list_attention_accesses(op),
            Self::ByteGemm(op) => op.list_accesses(),
            Self::F64Gemm { operands, output } => {
                vec![read("left", &operands[0], 0), read("right", &operands[1], 0), write(output)]
            }
            Self::ScalarCore(op) => op.list_accesses(),
            Self::Elementwise(op) => list_elementwise_accesses(op),
            Self::Copy { kernel, input, output } => {
                let overread = match kernel {
                    CopyKernel::Contiguous
                    | CopyKernel::NormalizeBools
                    | CopyKernel::Strided
                    | CopyKernel::ReverseRows
                    | CopyKernel::Zip => 0,
                    CopyKernel::Transpose => BLOCK_BYTES - 1,
                };
                let allows_in_place = *kernel == CopyKernel::NormalizeBools;
                vec![Access { allows_in_place, ..read("input", input, overread) }, write(output)]
            }
            Self::IndexedCopy { input, offsets, output, .. } => {
                vec![read("input", input, 0), read("offsets", offsets, 0), write(output)]
            }
            Self::Rows(op) => match &op.selector {
                Some(selector) => {
                    vec![
                        read("input", &op.input, 0),
                        read("selector", selector, 0),
                        write(&op.output),
                    ]
                }
                // A spread moves the rows within its output.
                None => vec![write(&op.output)],
            },
            Self::PackedGather { weights, indices, output, .. } => {
                vec![read("weights", weights, 0), read("indices", &indices.view, 0), write(output)]
            }
            Self::ShuffledCopy(op) => {
                let inputs = op.inputs.iter().map(|input| read("input", input, BLOCK_BYTES - 1));
                let tables = [read("tiles", &op.tiles, 0), read("shuffles", &op.shuffles, 0)];
                inputs.chain(tables).chain([write(&op.output)]).collect_vec()
            }
            Self::FillPadding { padded, .. } => vec![write(padded)],
            Self::ConcatScalars { inputs, output } => inputs
                .iter()
                .map(|input| read("input", input, 0))
                .chain([write(output)])
                .collect_vec(),
            Self::Resize { input, samples, output, .. } => {
                vec![
                    read("input", input, VECTOR_OVERREAD),
                    read("samples", samples, 0),
                    write(output),
                ]
            }
            Self::ArgMax { input, output, .. } => {
                vec![read("input", input, VECTOR_OVERREAD), write(output)]
            }
            Self::Bucketize { input, trees, output, .. } => {
                vec![read("input", input, 0), read("trees", trees, 0), write(output)]
            }
            Self::Fft { inputs, twiddles, outputs } => {
                let inputs = inputs.iter().map(|input| read("input", input, round_rows(input)));
                let inputs = inputs.chain([read("twiddles", twiddles, 0)]);
                inputs.chain(outputs.iter().map(write)).collect_vec()
            }
            Self::Reference { arguments, .. } | Self::UserCall { arguments, .. } => {
                let inputs = arguments.operands.iter().map(|input| read("input", &input.view, 0));
                inputs
                    .chain(arguments.results.iter().map(|output| write(&output.view)))
                    .collect_vec()
            }
            Self::If { condition, .. } | Self::While { condition, .. } => {
                vec![read("condition", condition, 0)]
            }
        }
    }

    /// Returns true if one task could over-read bytes that another writes, as when an input and the
    /// output are parts of one `concat`.
    pub fn overreads_own_output(&self) -> bool {
        let accesses = self.list_accesses();
        let is_hit = |output: &Access| {
            let mut inputs =
                accesses.iter().filter(|input| input.view.buffer == output.view.buffer);
            inputs.any(|input| input.overreads_into(output))
        };
        // An op with several outputs has a buffer for each.
        accesses.last().is_some_and(is_hit)
    }
}

impl LirOp {
    /// Returns the input buffers whose memory the op's output can reuse, given its `accesses`.
    pub fn list_reusable_inputs(&self, accesses: &[Access]) -> Vec<BufferId> {
        let Some(output) = accesses.last().filter(|access| access.is_write) else {
            return Vec::new();
        };
        let is_reusable = |input: &Access| {
            input.allows_in_place
                && input.view.layout.is_equivalent(&output.view.layout)
                && !(self.is_parallel && input.overreads_into(output))
        };
        let candidates = accesses.iter().filter(|input| input.allows_in_place);
        let is_always_reusable = |buffer: &BufferId| {
            accesses.iter().filter(|input| input.view.buffer == *buffer).all(is_reusable)
        };
        candidates.map(|input| input.view.buffer).filter(is_always_reusable).collect_vec()
    }
}

/// Returns the over-read of a kernel that loads `byte_count` bytes as whole vectors.
fn round_to_vectors(byte_count: usize) -> usize {
    byte_count.next_multiple_of(VECTOR_BYTES) - byte_count
}

fn round_rows(view: &View) -> usize {
    round_to_vectors(view.layout.row_length() * view.layout.element_size)
}

fn list_window_accesses(op: &WindowOp) -> Vec<Access> {
    use Microkernel::{F32Gemm, S16Gemm, S32Gemm, U8S16Dwconv};
    let (loads_single_steps, kr) = match op.kernel {
        WindowKernel::Igemm { microkernel, skips_zeros, .. }
        | WindowKernel::Gemv { microkernel, skips_zeros, .. } => {
            (!skips_zeros && matches!(microkernel, F32Gemm | S16Gemm | S32Gemm), microkernel.kr())
        }
        WindowKernel::SmallGemm { .. } => (op.output.layout.row_length() > MAX_NARROW_COLUMNS, 1),
        _ => (false, 1),
    };
    let loads_between_vectors = matches!(
        op.kernel,
        WindowKernel::Int8Winograd { .. } | WindowKernel::Igemm { microkernel: U8S16Dwconv, .. }
    );
    let is_exact = loads_single_steps || round_rows(&op.input) == 0 && !loads_between_vectors;
    let weight_overread = op.compression.map_or(round_rows(&op.weights), |_| VECTOR_OVERREAD);
    let mut accesses = vec![
        Access::read("input", &op.input, if is_exact { 0 } else { VECTOR_OVERREAD }),
        Access::read("weights", &op.weights, weight_overread),
        Access::read("channel_params", &op.channel_params.view, VECTOR_OVERREAD),
    ];
    if let WindowKernel::Winograd2d { transformed_weights: Some(weights), .. }
    | WindowKernel::Winograd1d { transformed_weights: weights, .. } = &op.kernel
    {
        accesses.push(Access::read("transformed_weights", weights, 0));
    }
    if let Some(residual) = &op.residual {
        // With KR > 1, a tile's residual can start in the middle of a vector.
        let overread = if kr > 1 { VECTOR_OVERREAD } else { round_rows(residual) };
        accesses
            .push(Access { allows_in_place: true, ..Access::read("residual", residual, overread) });
    }
    accesses.push(Access::write(&op.output));
    accesses
}

fn list_attention_accesses(op: &AttentionOp) -> Vec<Access> {
    let read_runs = |role, view: &View| {
        let mut view = view.clone();
        let layout = &mut view.layout;
        // An over-read follows the last axis, so that must be the contiguous one.
        if layout.strides[COLUMN_AXIS] != layout.element_size && role != "mask" {
            layout.shape.swap(ROW_AXIS, COLUMN_AXIS);
            layout.strides.swap(ROW_AXIS, COLUMN_AXIS);
        }
        let last_load_bytes = ((layout.row_length() - 1) % LANES + 1) * layout.element_size;
        let overread =
            if layout.strides[COLUMN_AXIS] == 0 { 0 } else { VECTOR_BYTES - last_load_bytes };
        Access::read(role, &view, overread)
    };
    let operands = [("queries", &op.queries), ("keys", &op.keys), ("values", &op.values)];
    let masks = op.score_ops.iter().filter_map(|(_, mask)| Some(("mask", mask.as_ref()?)));
    let inputs = operands.into_iter().chain(masks).map(|(role, view)| read_runs(role, view));
    inputs.chain([Access::write(&op.output)]).collect_vec()
}

fn list_elementwise_accesses(op: &ElementwiseOp) -> Vec<Access> {
    let read_input = |input: &View| {
        let (columns, size) =
            (input.layout.remove_broadcast().row_length(), input.layout.element_size);
        let loaded_columns = columns.next_multiple_of(if size == 1 { VECTOR_BYTES } else { LANES });
        let access = Access::read("input", input, (loaded_columns - columns) * size);
        Access { allows_in_place: op.allows_in_place, ..access }
    };
    let literals = op.literals.iter().map(|view| Access::read("literals", view, VECTOR_OVERREAD));
    let output = op.output.with_layout(op.output.layout.remove_broadcast());
    op.inputs.iter().map(read_input).chain(literals).chain([Access::write(&output)]).collect_vec()
}
