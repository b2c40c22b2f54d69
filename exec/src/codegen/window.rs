//! Builds the kernels of window ops.

use super::address::AddressResolver;
use crate::lir::window::{
    Compression, DepthFirstOp, Epilogue, Microkernel, WindowKernel, WindowOp,
};
use tosa_runtime::kernels::boxed::{BoxedKernel, BoxedRowRangeKernel, IntoBoxed};
use tosa_runtime::kernels::conv::compressed::{CompressedGemv, CompressedIgemm};
use tosa_runtime::kernels::conv::depth_first::DepthFirstFusion;
use tosa_runtime::kernels::conv::dwconv::DwconvStride1;
use tosa_runtime::kernels::conv::gemv::Gemv;
use tosa_runtime::kernels::conv::igemm::{Igemm, PackedWeights};
use tosa_runtime::kernels::conv::small_gemm::SmallGemm;
use tosa_runtime::kernels::conv::sparse::SparseInputIgemm;
use tosa_runtime::kernels::conv::winograd::int8::Int8Winograd;
use tosa_runtime::kernels::conv::winograd::{Winograd, Winograd1d};
use tosa_runtime::microkernel::{self as runtime, KSegment, NoEpilogue};
use tosa_runtime::step::StridedRef;

#[derive(Clone, Copy)]
pub(super) struct WindowCodegen<'a> {
    pub op: &'a WindowOp,
    pub resolver: AddressResolver<'a>,
    pub is_parallel: bool,
}

impl WindowCodegen<'_> {
    pub fn build_kernel(self) -> BoxedKernel {
        let Self { op, resolver, is_parallel } = self;
        let (input_channels, output_channels) =
            (op.input.layout.row_length(), op.output.layout.row_length());
        match (&op.kernel, op.epilogue) {
            (_, Epilogue::Activation(epilogue)) if op.compression.is_some() => {
                self.build_compressed(epilogue)
            }
            (WindowKernel::Gemv { .. }, Epilogue::Activation(epilogue)) => {
                self.build_gemv(runtime::F32Gemm, epilogue).into_boxed()
            }
            (WindowKernel::Gemv { .. }, Epilogue::Requantize(epilogue)) => {
                self.build_gemv(runtime::U8S8Gemm, epilogue).into_boxed()
            }
            (WindowKernel::Gemv { .. }, Epilogue::None) => {
                self.build_gemv(runtime::U8S8Gemm, NoEpilogue).into_boxed()
            }
            (
                WindowKernel::Winograd2d { transformed_weights, tiles_per_task },
                Epilogue::Activation(epilogue),
            ) => Box::new(Winograd {
                output_shape: op.output.layout.leading_shape(),
                input_channels,
                output_channels,
                input: resolver.resolve_view(&op.window_starts),
                weights: resolver.resolve_buffer(&op.weights),
                transformed_weights: transformed_weights
                    .as_ref()
                    .map(|view| resolver.resolve_buffer(view)),
                channel_params: resolver.resolve_buffer(&op.channel_params.view),
                residual: op.residual.as_ref().map(|view| resolver.resolve_view(view)),
                epilogue,
                output: resolver.resolve_view(&op.output),
                tiles_per_task: *tiles_per_task,
                is_parallel,
            }),
            (
                WindowKernel::Winograd1d {
                    transformed_weights,
                    tap_groups,
                    dilation,
                    tiles_per_task,
                },
                Epilogue::Activation(epilogue),
            ) => Winograd1d {
                output_shape: op.output.layout.leading_shape(),
                input_channels,
                output_channels,
                dilation: *dilation,
                input: resolver.resolve_view(&op.window_starts),
                tap_groups: tap_groups.clone(),
                weights: resolver.resolve_buffer(&op.weights),
                transformed_weights: resolver.resolve_buffer(transformed_weights),
                channel_params: resolver.resolve_buffer(&op.channel_params.view),
                residual: op.residual.as_ref().map(|view| resolver.resolve_view(view)),
                epilogue,
                output: resolver.resolve_view(&op.output),
                tiles_per_task: *tiles_per_task,
                is_parallel,
            }
            .into_boxed(),
            (&WindowKernel::Int8Winograd { tiles_per_task }, Epilogue::Requantize(epilogue)) => {
                Box::new(Int8Winograd {
                    output_shape: op.output.layout.leading_shape(),
                    input_channels,
                    output_channels,
                    input: resolver.resolve_view(&op.window_starts),
                    weights: resolver.resolve_buffer(&op.weights),
                    channel_params: resolver.resolve_buffer(&op.channel_params.view),
                    epilogue,
                    output: resolver.resolve_view(&op.output),
                    tiles_per_task,
                    is_parallel,
                })
            }
            (
                &WindowKernel::SmallGemm { segment, weight_strides, rows_per_task },
                Epilogue::Activation(epilogue),
            ) => Box::new(SmallGemm {
                output_shape: op.output.layout.leading_shape(),
                row_bytes: self.get_pixel_bytes(),
                depth: segment.length,
                input: resolver.resolve_at(
                    &op.window_starts,
                    segment.offset,
                    [0, 1].map(|axis| op.window_starts.layout.strides[axis]),
                ),
                weights: resolver.resolve_at(&op.weights, 0, weight_strides),
                channel_params: resolver.resolve_buffer(&op.channel_params.view),
                epilogue,
                residual: op.residual.as_ref().map(|view| resolver.resolve_view(view)),
                output: resolver.resolve_view(&op.output),
                rows_per_task,
                is_parallel,
            }),
            _ => self.build_row_range_kernel(),
        }
    }

    fn build_compressed(self, epilogue: runtime::Activation) -> BoxedKernel {
        let Compression { format, runs_as_gemv } =
            self.op.compression.expect("the weights are compressed");
        match self.op.kernel {
            WindowKernel::Gemv { .. } => Box::new(CompressedGemv {
                gemv: self.build_gemv(runtime::F32Gemm, epilogue),
                format,
            }),
            _ => CompressedIgemm {
                igemm: self.build_igemm(runtime::F32Gemm, epilogue),
                format,
                runs_as_gemv,
            }
            .into_boxed(),
        }
    }

    fn build_row_range_kernel(self) -> BoxedRowRangeKernel {
        use Epilogue::{Activation, Requantize};
        use WindowKernel::Dwconv;
        let microkernel = match (&self.op.kernel, self.op.epilogue) {
            (
                &Dwconv { group_size: group_size @ 2.., window_width: 3, .. },
                Activation(epilogue),
            ) => {
                return self
                    .build_dwconv(runtime::F32GroupedConv3 { group_size, epilogue })
                    .into_boxed();
            }
            (Dwconv { window_width: 3, .. }, Activation(epilogue)) => {
                return self.build_dwconv(runtime::F32Dwconv3(epilogue)).into_boxed();
            }
            (Dwconv { window_width: 5, .. }, Activation(epilogue)) => {
                return self.build_dwconv(runtime::F32Dwconv5(epilogue)).into_boxed();
            }
            (Dwconv { window_width: 7, .. }, Activation(epilogue)) => {
                return self.build_dwconv(runtime::F32Dwconv7(epilogue)).into_boxed();
            }
            (Dwconv { window_width: 3, .. }, Requantize(epilogue)) => {
                return self.build_dwconv(runtime::U8S8Dwconv3x3(epilogue)).into_boxed();
            }
            (WindowKernel::Igemm { skips_zeros: true, .. }, Activation(epilogue)) => {
                return SparseInputIgemm(self.build_igemm(runtime::F32Gemm, epilogue)).into_boxed();
            }
            (WindowKernel::Igemm { microkernel, .. }, _) => *microkernel,
            _ => unreachable!("{} cannot run on row ranges", self.op.kernel_name()),
        };
        macro_rules! instantiate {
            ($($epilogue:pat => $value:expr, [$($name:ident),+];)+) => {
                match (microkernel, self.op.epilogue) {
                    $($((Microkernel::$name, $epilogue) => self.build_igemm(runtime::$name, $value).into_boxed(),)+)+
                    (_, epilogue) => unreachable!("{microkernel:?} has no kernel with {epilogue:?}"),
                }
            };
        }
        instantiate! {
            Activation(epilogue) => epilogue, [F32Gemm, F32GemmKr2, F32GemmKr16, F32Dwconv];
            Requantize(epilogue) => epilogue, [U8S8Gemm, U8S8GemmKr2, U8S8GemmKr8, U8S8PairGemm, U8S8MatrixGemm];
            Requantize(epilogue) => epilogue, [U8S16Dwconv, U8S8Dwconv];
            Epilogue::None => NoEpilogue, [U8S8Gemm, U8S8GemmKr2, U8S8Dwconv, S16Gemm, S32Gemm, S32Dwconv];
            Epilogue::None => NoEpilogue, [F32MaxPool, F32MaxPoolIgnoreNan, S16MaxPool, U8MaxPool];
        }
    }

    fn get_pixel_bytes(self) -> usize {
        self.op.output.layout.row_length() * self.op.output.layout.element_size
    }

    fn resolve_channel_params(self) -> StridedRef<1> {
        let params = &self.op.channel_params;
        self.resolver.resolve_at(&params.view, 0, [params.record_stride])
    }

    fn build_igemm<M, E>(self, microkernel: M, epilogue: E) -> Igemm<M, E, Vec<KSegment>> {
        let Self { op, resolver, is_parallel } = self;
        let WindowKernel::Igemm { segments, weight_strides, blocking, .. } = &op.kernel else {
            unreachable!("the op is an indirect GEMM")
        };
        let weights = resolver.resolve_view::<0>(&op.weights);
        Igemm {
            microkernel,
            output_shape: op.output.layout.leading_shape(),
            pixel_bytes: self.get_pixel_bytes(),
            input: resolver.resolve_view(&op.window_starts),
            segments: segments.clone(),
            weights: PackedWeights {
                buffer: weights.buffer,
                offset: weights.offset,
                image_stride: weight_strides.image,
                panel_stride: weight_strides.panel,
                row_stride: weight_strides.row,
                last_panel_row_stride: weight_strides.last_panel_row,
            },
            channel_params: self.resolve_channel_params(),
            epilogue,
            residual: op.residual.as_ref().map(|view| resolver.resolve_view(view)),
            output: resolver.resolve_view(&op.output),
            blocking: *blocking,
            is_parallel,
        }
    }

    fn build_gemv<M, E>(self, microkernel: M, epilogue: E) -> Gemv<M, E> {
        let Self { op, resolver, is_parallel } = self;
        let WindowKernel::Gemv { segment, skips_zeros, .. } = op.kernel else {
            unreachable!("the op is a GEMV")
        };
        Gemv {
            microkernel,
            input: resolver.resolve_at(&op.window_starts, segment.offset, []),
            k_words: segment.length,
            weights: resolver.resolve_buffer(&op.weights),
            channel_params: self.resolve_channel_params(),
            epilogue,
            residual: op.residual.as_ref().map(|view| resolver.resolve_view(view)),
            output: resolver.resolve_view(&op.output),
            output_bytes: self.get_pixel_bytes(),
            skips_zeros,
            is_parallel,
        }
    }

    fn build_dwconv<M>(self, microkernel: M) -> DwconvStride1<M> {
        let Self { op, resolver, is_parallel } = self;
        let WindowKernel::Dwconv { window_height, row_stride, rows_per_task, .. } = op.kernel
        else {
            unreachable!("the op is a sliding depthwise convolution")
        };
        DwconvStride1 {
            microkernel,
            output_shape: op.output.layout.leading_shape(),
            channel_bytes: 0..self.get_pixel_bytes(),
            input: resolver.resolve_view(&op.window_starts),
            window_rows: window_height,
            window_row_stride: row_stride,
            weights: resolver.resolve_buffer(&op.weights),
            channel_params: resolver.resolve_buffer(&op.channel_params.view),
            output: resolver.resolve_view(&op.output),
            rows_per_task,
            is_parallel,
        }
    }
}

pub(super) fn build_depth_first(
    op: &DepthFirstOp,
    resolver: AddressResolver<'_>,
    is_parallel: bool,
) -> BoxedKernel {
    let build_stage =
        |op| WindowCodegen { op, resolver, is_parallel: false }.build_row_range_kernel();
    let output_shape = &op.consumer.output.layout.shape;
    DepthFirstFusion {
        producer: build_stage(&op.producer),
        line_buffer: op.line_buffer.clone(),
        activation: op.activation,
        consumer: build_stage(&op.consumer),
        image_count: output_shape[0],
        // The last three axes are the rows, the columns and the channels.
        output_rows: output_shape[output_shape.len() - 3],
        block_count: op.block_count,
        window_rows: op.window_height,
        window_stride: op.window_stride,
        rows_per_band: op.rows_per_band,
        is_parallel,
    }
    .into_boxed()
}
