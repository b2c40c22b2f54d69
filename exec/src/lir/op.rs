//! The ops of the LIR.

use super::attention::AttentionOp;
use super::byte_gemm::ByteGemmOp;
use super::metadata::StepMetadata;
use super::rows::RowsOp;
use super::scalar::ScalarCoreOp;
use super::view::View;
use super::window::{DepthFirstOp, WindowOp};
use crate::analysis::layout::Layout;
use std::sync::Arc;
use tosa_runtime::kernels::argmax::KeyOrder;
use tosa_runtime::kernels::conv::compressed::MatrixFormat;
use tosa_runtime::kernels::elementwise::instruction::Operand;
use tosa_runtime::kernels::movement::interpolation::InterpolationMode;
use tosa_runtime::kernels::movement::zip::select_zipped_tile;
use tosa_runtime::reference::ReferenceKernel;
use tosa_runtime::types::ElementType;

/// One step of a plan.
pub(crate) struct LirOp {
    pub kind: LirKind,
    /// Whether the step's tasks may run on several threads.
    pub is_parallel: bool,
    pub metadata: StepMetadata,
}

/// What a step does. Views already have the axes that the kernel iterates over.
pub(crate) enum LirKind {
    Window(Box<WindowOp>),
    DepthFirst(Box<DepthFirstOp>),
    Attention(Box<AttentionOp>),
    ByteGemm(Box<ByteGemmOp>),
    /// The views have the axes of the matrices, the rows and the columns.
    F64Gemm {
        operands: Box<[View; 2]>,
        output: View,
    },
    ScalarCore(Box<ScalarCoreOp>),
    Elementwise(Box<ElementwiseOp>),
    Copy {
        kernel: CopyKernel,
        input: View,
        output: View,
    },
    /// Copies the elements of `output`, which are contiguous runs, from `start` bytes into `input` plus
    /// one entry of `offsets` for each axis. No sum of entries exceeds `max_offset`.
    IndexedCopy {
        input: View,
        start: usize,
        offsets: View,
        max_offset: usize,
        output: View,
    },
    Rows(Box<RowsOp>),
    /// Copies the channels of `weights` at `indices` to the rows of the dense `output`.
    PackedGather {
        format: MatrixFormat,
        weights: View,
        indices: TypedView,
        dequantized_element: Option<ElementType>,
        output: View,
    },
    ShuffledCopy(Box<ShuffledCopyOp>),
    /// Fills all of `padded` but `interior`, whose elements are contiguous runs, with `pattern`.
    FillPadding {
        padded: View,
        interior: View,
        pattern: u32,
    },
    ConcatScalars {
        inputs: Vec<View>,
        output: View,
    },
    /// Bilinear interpolation of NHWC images, with a sample for each output row and then each column.
    Resize {
        mode: InterpolationMode,
        input: View,
        samples: View,
        output: View,
    },
    /// Reduces the middle axis of a dense tensor of rank 3.
    ArgMax {
        key_order: KeyOrder,
        input: View,
        output: View,
    },
    /// Counts the thresholds below each input, with one search tree for each.
    Bucketize {
        input: View,
        trees: View,
        threshold_count: usize,
        output: View,
    },
    /// Transforms each column of a matrix. `inputs` has a real part and optionally an imaginary one.
    Fft {
        inputs: Vec<View>,
        twiddles: View,
        outputs: [View; 2],
    },
    /// With `is_lenient`, a shift beyond the specification's range gives the mathematical result.
    Reference {
        kernel: Arc<dyn ReferenceKernel>,
        is_lenient: bool,
        arguments: Arguments,
    },
    /// A `tosa.custom` op or a call to a declared function. `kernel` indexes the user's kernels.
    UserCall {
        kernel: usize,
        domain: String,
        attributes: Vec<u8>,
        arguments: Arguments,
    },
    /// Runs the first region if `condition` is true, and else the second.
    If {
        condition: View,
        regions: [Vec<LirOp>; 2],
    },
    /// Runs the first region, and then, while `condition` is true, the second and the first again.
    While {
        condition: View,
        regions: [Vec<LirOp>; 2],
    },
}

/// The kernels that copy one view to another of the same shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyKernel {
    /// Both views are dense, and the rest of the output's buffer becomes undefined.
    Contiguous,
    /// As `Contiguous`, and writes 1 for every nonzero byte.
    NormalizeBools,
    /// The elements of both views are contiguous runs.
    Strided,
    /// The input is contiguous along the second last axis, and the output along the last.
    Transpose,
    /// The same, for narrow matrices that divide into tiles of whole blocks.
    Zip,
    /// Reverses each row of a matrix.
    ReverseRows,
}

/// Returns the tile of [`CopyKernel::Zip`] for the matrices in the last two axes of these layouts, if they have one.
pub(crate) fn find_zipped_tile(input: &Layout, output: &Layout) -> Option<[usize; 2]> {
    let row_axis = output.rank() - 2;
    let strides = [input.strides[row_axis + 1], output.strides[row_axis]];
    select_zipped_tile([output.shape[row_axis], output.row_length()], output.element_size, strides)
}

/// A copy by byte shuffles. The runtime's `ShuffledCopy` documents the tables and their sizes.
pub(crate) struct ShuffledCopyOp {
    /// One, or one for each shuffle of a block. They have the same encoding.
    pub inputs: Vec<View>,
    /// With `has_gaps`, it includes the bytes between the copied elements, which keep their values.
    pub output: View,
    pub tiles: View,
    pub tiles_per_task: usize,
    pub shuffles: View,
    pub has_gaps: bool,
    /// The bytes of each input and of the output that the tables address.
    pub spans: [usize; 2],
}

/// A fused program of elementwise ops and reductions. All views have the shape of its iteration space.
pub(crate) struct ElementwiseOp {
    pub code: ElementwiseCode,
    pub literals: Option<View>,
    pub inputs: Vec<View>,
    /// Has a stride of 0 along a reduced axis.
    pub output: View,
    /// Whether the output accumulates over all rows, which one task then visits in order.
    pub reduces_across_rows: bool,
    /// Whether the output may be the memory of an input.
    pub allows_in_place: bool,
}

/// The instructions of an [`ElementwiseOp`], and the block of elements that they run on at a time.
pub(crate) struct ElementwiseCode {
    pub instructions: Vec<Operand>,
    pub block_rows: usize,
    pub block_columns: usize,
    pub register_bytes: usize,
}

/// The dense operands and results of a reference kernel or a user's kernel.
pub(crate) struct Arguments {
    pub operands: Vec<TypedView>,
    pub results: Vec<TypedView>,
}

pub(crate) struct TypedView {
    pub view: View,
    pub element: ElementType,
}

impl LirKind {
    /// The name that `--print-plan` and `--profile` show.
    pub fn kernel_name(&self) -> &'static str {
        match self {
            Self::Window(op) => op.kernel_name(),
            Self::DepthFirst(_) => "depth_first",
            Self::Attention(_) => "f32_attention",
            Self::ByteGemm(_) => "s8_byte_gemm",
            Self::F64Gemm { .. } => "f64_gemm",
            Self::ScalarCore(op) => op.kernel_name(),
            Self::Elementwise(_) => "elementwise",
            Self::Copy { kernel: CopyKernel::Contiguous, .. } => "copy",
            Self::Copy { kernel: CopyKernel::NormalizeBools, .. } => "normalize_bools",
            Self::Copy { kernel: CopyKernel::Strided, .. } => "strided_copy",
            Self::Copy { kernel: CopyKernel::Transpose, .. } => "transpose",
            Self::Copy { kernel: CopyKernel::Zip, .. } => "zip_transpose",
            Self::Copy { kernel: CopyKernel::ReverseRows, .. } => "reverse",
            Self::IndexedCopy { .. } => "indexed_copy",
            Self::Rows(op) => op.kernel_name(),
            Self::PackedGather { .. } => "packed_gather",
            Self::ShuffledCopy(_) => "shuffled_copy",
            Self::FillPadding { .. } => "pad_fill",
            Self::ConcatScalars { .. } => "concat_scalars",
            Self::Resize { .. } => "bilinear",
            Self::ArgMax { .. } => "argmax",
            Self::Bucketize { .. } => "bucketize",
            Self::Fft { .. } => "fft",
            Self::Reference { .. } => "reference",
            Self::UserCall { .. } => "user",
            Self::If { .. } => "if",
            Self::While { .. } => "while",
        }
    }

    /// The regions of a branch or a loop. Other ops have none.
    pub fn regions(&self) -> &[Vec<LirOp>] {
        match self {
            Self::If { regions, .. } | Self::While { regions, .. } => regions,
            _ => &[],
        }
    }
}
