//! The steps that run window algorithms: one layer, or several that are interleaved by rows.

use crate::scalar_core::window::{Image, WindowAlgorithm, WindowCall, WindowShape};
use crate::step::{BufferRef, Context, Kernel, StridedRef};
use crate::to_rust::ToRust;
use crate::types::KernelFault;
use core::ops::{Index, RangeFull};

/// The most layers of a [`RowPipeline`].
pub const MAX_PIPELINE_LAYERS: usize = 16;

/// The address of NHWC images whose channels are contiguous.
#[derive(Clone, Copy)]
pub struct ImageRef {
    /// The first pixel, with the strides of images, rows and pixels.
    pub pixels: StridedRef<3>,
    /// If not 0, the image is a ring buffer that holds row `y` at `y % ring_rows`.
    pub ring_rows: usize,
}

impl_to_rust! { ImageRef { pixels, ring_rows } }

impl ImageRef {
    fn resolve(&self, context: &Context<'_>, image: usize) -> Image {
        let [image_stride, row_stride, pixel_stride] = self.pixels.strides;
        let start = self.pixels.resolve(context).wrapping_add(image * image_stride);
        Image { start, row_stride, pixel_stride, ring_rows: self.ring_rows }
    }
}

/// A reference to an algorithm. An emitted model compiles only those that it names.
pub struct AlgorithmRef(pub &'static dyn WindowAlgorithm);

impl AsRef<dyn WindowAlgorithm> for AlgorithmRef {
    fn as_ref(&self) -> &(dyn WindowAlgorithm + 'static) {
        self.0
    }
}

/// A convolution, a pool or a bytewise op. Its operands must be
/// [valid](WindowAlgorithm::compute_row) for the algorithm.
pub struct ScalarLayer<A> {
    /// What computes the rows.
    pub algorithm: A,
    /// The sizes.
    pub shape: WindowShape,
    /// The first operand.
    pub input: ImageRef,
    /// A second operand with the output's shape.
    pub residual: Option<ImageRef>,
    /// The packed constants.
    pub weights: Option<BufferRef>,
    /// The result.
    pub output: ImageRef,
}

impl_to_rust! { ScalarLayer<A> { algorithm, shape, input, residual, weights, output } }

impl<A> ScalarLayer<A> {
    #[inline(never)]
    fn bind_operands(&self, context: &Context<'_>, image: usize) -> WindowCall<'_> {
        WindowCall {
            shape: &self.shape,
            input: self.input.resolve(context, image),
            residual: self.residual.as_ref().map(|residual| residual.resolve(context, image)),
            output: self.output.resolve(context, image),
            weights: self.weights.map_or(core::ptr::null(), |buffer| context.address(buffer, 0)),
            scratch: context.scratch(0),
        }
    }
}

impl<A: AsRef<dyn WindowAlgorithm> + ToRust> Kernel for ScalarLayer<A> {
    fn scratch_bytes(&self) -> usize {
        self.algorithm.as_ref().scratch_bytes(&self.shape)
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        for image in 0..self.shape.image_count {
            let call = self.bind_operands(context, image);
            for row in 0..self.shape.rows.output_size {
                // SAFETY: the operands of a valid step are valid for its algorithm.
                unsafe { self.algorithm.as_ref().compute_row(&call, row) };
            }
        }
        Ok(())
    }
}

/// Runs up to [`MAX_PIPELINE_LAYERS`] layers on one image depth-first, so that the tensors between them can
/// be ring buffers of a few rows.
pub struct RowPipeline<L> {
    /// A list of [`ScalarLayer`]. None runs in place.
    pub layers: L,
    /// One byte for each row to compute: the index of the layer whose next row it is. The rows that this
    /// reads must be resident then.
    pub schedule: BufferRef,
    /// The length of the schedule.
    pub row_count: usize,
}

impl_to_rust! { RowPipeline<L> { layers, schedule, row_count } }

impl<L, A> Kernel for RowPipeline<L>
where
    L: Index<RangeFull, Output = [ScalarLayer<A>]> + ToRust,
    A: AsRef<dyn WindowAlgorithm> + ToRust,
{
    fn scratch_bytes(&self) -> usize {
        self.layers[..].iter().map(Kernel::scratch_bytes).max().unwrap_or(0)
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let schedule = context.address::<u8>(self.schedule, self.row_count);
        let mut next_rows = [0; MAX_PIPELINE_LAYERS];
        for position in 0..self.row_count {
            // SAFETY: `address` checks the schedule's range. In a valid step each entry indexes `layers`,
            // and names a row whose operands are valid.
            unsafe {
                let index = usize::from(schedule.add(position).read()) % MAX_PIPELINE_LAYERS;
                let layer = self.layers[..].get_unchecked(index);
                let call = layer.bind_operands(context, 0);
                layer.algorithm.as_ref().compute_row(&call, next_rows[index]);
                next_rows[index] += 1;
            }
        }
        Ok(())
    }
}
