//! The LIR ops of convolutions, matrix products and pools.

use super::view::View;
use tosa_runtime::kernels::conv::compressed::MatrixFormat;
use tosa_runtime::kernels::conv::depth_first::{LineBufferFunction, LineBufferLayout};
use tosa_runtime::kernels::conv::igemm::Blocking;
use tosa_runtime::kernels::conv::winograd::{TapGroup, list_point_ranges};
use tosa_runtime::microkernel::{Activation, KSegment, Requantize};
use tosa_runtime::simd::vector::{LANES, VECTOR_BYTES};

/// Computes each output pixel from a window of input pixels. `window_starts`, `output` and `residual`
/// have the pixel axes that the kernel iterates over, and then the channels.
pub(crate) struct WindowOp {
    pub kernel: WindowKernel,
    /// The whole input, with its padding.
    pub input: View,
    /// The pixel of `input` at which each output's window starts.
    pub window_starts: View,
    /// In the packed format of `kernel`.
    pub weights: View,
    /// Set if an `f32` GEMM or GEMV widens `weights` as it runs.
    pub compression: Option<Compression>,
    pub channel_params: ChannelParams,
    pub epilogue: Epilogue,
    pub residual: Option<View>,
    pub output: View,
}

#[derive(Clone, Copy)]
pub(crate) struct Compression {
    pub format: MatrixFormat,
    /// Whether each pixel is a GEMV, in which a scale applies to the sum of its group.
    pub runs_as_gemv: bool,
}

/// The initial accumulators and the epilogue's parameters: one record for every 16 channels.
pub(crate) struct ChannelParams {
    pub view: View,
    pub record_stride: usize,
}

/// The byte strides of weights in the format `[image][panel][row][up to 64 channels]`.
#[derive(Clone, Copy, Default)]
pub(crate) struct WeightStrides {
    pub image: usize,
    pub panel: usize,
    pub row: usize,
    /// The row stride of the last panel, which may have fewer channels.
    pub last_panel_row: usize,
}

/// What happens to each accumulator after its last product.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Epilogue {
    None,
    Activation(Activation),
    Requantize(Requantize),
}

/// The kernel of a [`WindowOp`], with its parameters.
pub(crate) enum WindowKernel {
    /// Indirect GEMM over four pixel axes.
    Igemm {
        microkernel: Microkernel,
        segments: Vec<KSegment>,
        weight_strides: WeightStrides,
        blocking: Blocking,
        skips_zeros: bool,
    },
    /// One row times a matrix, with no pixel axis.
    Gemv { microkernel: Microkernel, segment: KSegment, skips_zeros: bool },
    /// An `f32` GEMM with at most 16 channels, over an axis of matrices and one of rows.
    SmallGemm { segment: KSegment, weight_strides: [usize; 2], rows_per_task: usize },
    /// A depthwise convolution whose window slides along the last of three pixel axes. With a `group_size`
    /// above 1, each output channel reads that many adjacent input channels.
    Dwconv {
        group_size: usize,
        window_width: usize,
        window_height: usize,
        row_stride: usize,
        rows_per_task: usize,
    },
    /// F(4x4, 3x3) over three pixel axes. Without `transformed_weights`, it transforms in registers.
    Winograd2d { transformed_weights: Option<View>, tiles_per_task: usize },
    /// The exact F(4x4, 3x3) for int8, over three pixel axes.
    Int8Winograd { tiles_per_task: usize },
    /// F(4, 3) along the last of four pixel axes.
    Winograd1d {
        transformed_weights: View,
        tap_groups: Vec<TapGroup>,
        dilation: usize,
        tiles_per_task: usize,
    },
}

/// The microkernel of an indirect GEMM. Each variant is the runtime type of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Microkernel {
    F32Gemm,
    F32GemmKr2,
    F32GemmKr16,
    U8S8Gemm,
    U8S8GemmKr2,
    U8S8GemmKr8,
    U8S8PairGemm,
    U8S8MatrixGemm,
    S16Gemm,
    S32Gemm,
    F32Dwconv,
    S32Dwconv,
    U8S8Dwconv,
    U8S16Dwconv,
    F32MaxPool,
    F32MaxPoolIgnoreNan,
    S16MaxPool,
    U8MaxPool,
}

impl Microkernel {
    /// KR: the number of 4-byte steps along K that one row of packed weights covers.
    pub fn kr(self) -> usize {
        match self {
            Self::F32GemmKr2 | Self::U8S8GemmKr2 => 2,
            Self::U8S8GemmKr8 => 8,
            Self::F32GemmKr16 => 16,
            _ => 1,
        }
    }

    /// Returns true if every input channel contributes to every output channel.
    pub fn is_gemm(self) -> bool {
        !self.is_max_pool()
            && !matches!(
                self,
                Self::F32Dwconv | Self::S32Dwconv | Self::U8S8Dwconv | Self::U8S16Dwconv
            )
    }

    /// Returns true if the accumulators can be spilled between blocks of K.
    pub fn has_k_blocks(self) -> bool {
        self.is_gemm() && self != Self::U8S8PairGemm
    }

    pub fn is_max_pool(self) -> bool {
        matches!(
            self,
            Self::F32MaxPool | Self::F32MaxPoolIgnoreNan | Self::S16MaxPool | Self::U8MaxPool
        )
    }

    /// The number of accumulator vectors of one pixel that has `channel_count` outputs.
    pub fn count_vectors(self, channel_count: usize) -> usize {
        let channels_per_vector = match self {
            Self::U8MaxPool => VECTOR_BYTES,
            Self::S16MaxPool => 2 * LANES,
            _ => LANES,
        };
        (channel_count * self.kr()).div_ceil(channels_per_vector)
    }

    fn name(self) -> &'static str {
        match self {
            Self::F32Gemm => "f32_igemm",
            Self::F32GemmKr2 => "f32_igemm_kr2",
            Self::F32GemmKr16 => "f32_igemm_kr16",
            Self::U8S8Gemm => "u8s8_igemm",
            Self::U8S8GemmKr2 => "u8s8_igemm_kr2",
            Self::U8S8GemmKr8 => "u8s8_igemm_kr8",
            Self::U8S8PairGemm => "u8s8_pair_igemm",
            Self::U8S8MatrixGemm => "u8s8_matrix_igemm",
            Self::U8S16Dwconv => "u8s16_dwconv",
            Self::S16Gemm => "s16_igemm",
            Self::S32Gemm => "s32_igemm",
            Self::F32Dwconv => "f32_dwconv",
            Self::S32Dwconv => "s32_dwconv",
            Self::U8S8Dwconv => "u8s8_dwconv",
            Self::F32MaxPool => "f32_maxpool",
            Self::F32MaxPoolIgnoreNan => "f32_maxpool_ignore_nan",
            Self::S16MaxPool => "s16_maxpool",
            Self::U8MaxPool => "u8_maxpool",
        }
    }
}

impl WindowOp {
    /// The name that `--print-plan` and `--profile` show.
    pub fn kernel_name(&self) -> &'static str {
        if let Some(Compression { runs_as_gemv, .. }) = self.compression {
            return if runs_as_gemv { "compressed_gemv" } else { "compressed_igemm" };
        }
        match (&self.kernel, self.epilogue) {
            (WindowKernel::Igemm { skips_zeros: true, .. }, _) => "f32_sparse_igemm",
            (WindowKernel::Igemm { microkernel, .. }, _) => microkernel.name(),
            (WindowKernel::Gemv { skips_zeros: true, .. }, _) => "f32_sparse_gemv",
            (WindowKernel::Gemv { .. }, Epilogue::Activation(_)) => "f32_gemv",
            (WindowKernel::Gemv { .. }, _) => "u8s8_gemv",
            (WindowKernel::SmallGemm { .. }, _) => "f32_small_gemm",
            (WindowKernel::Dwconv { .. }, Epilogue::Requantize(_)) => "u8s8_dwconv_3x3",
            (WindowKernel::Dwconv { group_size: 2.., .. }, _) => "f32_grouped_conv_3",
            (WindowKernel::Dwconv { window_width: 3, .. }, _) => "f32_dwconv_3",
            (WindowKernel::Dwconv { window_width: 5, .. }, _) => "f32_dwconv_5",
            (WindowKernel::Dwconv { .. }, _) => "f32_dwconv_7",
            (WindowKernel::Winograd2d { .. }, _) => "f32_winograd_2d",
            (WindowKernel::Int8Winograd { .. }, _) => "u8s8_winograd_2d",
            (WindowKernel::Winograd1d { .. }, _) => "f32_winograd_1d",
        }
    }
}

/// Two window ops that alternate over a few rows at a time, so that the image between them stays in
/// the cache. The output of `producer` and the input of `consumer` are views of the line buffer.
pub(crate) struct DepthFirstOp {
    pub producer: WindowOp,
    pub consumer: WindowOp,
    pub line_buffer: LineBufferLayout,
    pub activation: Option<LineBufferFunction>,
    /// The rows of the line buffer that one output row reads.
    pub window_height: usize,
    /// The rows of the line buffer between the windows of adjacent output rows.
    pub window_stride: usize,
    /// The output rows that one band computes.
    pub rows_per_band: usize,
    /// The blocks of channels that pass through the line buffer in turn: 1, or one for each `f32` panel.
    pub block_count: usize,
}

/// Returns the products of one tile of F(4, 3), for each pair of an input and an output channel.
pub(crate) fn count_winograd_1d_products(tap_groups: &[TapGroup]) -> usize {
    list_point_ranges(tap_groups).iter().map(|(points, groups)| points.len() * groups.len()).sum()
}
