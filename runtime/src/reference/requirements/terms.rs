//! Describes which terms an op adds up.

use crate::reference::window::{WindowAttributes, Windows};

/// The windows of a convolution or a pool. Each array has zeros after the entries that the op's rank needs.
#[derive(Clone, Copy)]
pub struct WindowGeometry {
    /// The padding before and after each spatial dimension.
    pub pad: [i64; 6],
    /// The stride of each spatial dimension.
    pub stride: [i64; 3],
    /// The dilation of each spatial dimension.
    pub dilation: [i64; 3],
    /// The window's size in each spatial dimension.
    pub kernel: [usize; 3],
    /// The shape of the result.
    pub result_shape: [usize; 5],
    /// Whether this is a transposed convolution.
    pub is_transposed: bool,
}

impl_to_rust! { WindowGeometry { pad, stride, dilation, kernel, result_shape, is_transposed } }

impl WindowGeometry {
    pub(super) fn create_windows(&self, input_shape: &[usize]) -> Windows {
        let attributes = WindowAttributes {
            pad: &self.pad,
            stride: &self.stride[..input_shape.len() - 2],
            dilation: &self.dilation,
            is_transposed: self.is_transposed,
        };
        Windows::new(attributes, input_shape, &self.kernel, &self.result_shape)
    }
}

/// The op of an [`AccumulationRequirement`](super::AccumulationRequirement), which determines the terms of each sum and their order.
#[derive(Clone, Copy)]
pub enum SummedTerms {
    /// `conv2d`, `conv3d` and `transpose_conv2d`.
    Convolution(WindowGeometry),
    /// `depthwise_conv2d`.
    Depthwise(WindowGeometry),
    /// `avg_pool2d`.
    Pool(WindowGeometry),
    /// `matmul` and `matmul_t`, whose batch dimensions broadcast.
    MatMul {
        /// Whether the second operand has a row, instead of a column, for each column of the result.
        is_transposed: bool,
    },
    /// `reduce_sum` along this axis.
    Reduction(usize),
}

impl_to_rust! {
    enum SummedTerms {
        Convolution(window), Depthwise(window), Pool(window), MatMul { is_transposed }, Reduction(axis),
    }
}

/// Pairs the batch dimensions of two shapes of matrices, innermost first. A missing one has size 1.
pub(super) fn pair_batch_sizes<'a>(
    left: &'a [usize],
    right: &'a [usize],
) -> impl Iterator<Item = [usize; 2]> + 'a {
    (3..=left.len().max(right.len())).map(move |depth| {
        [left, right].map(|shape| shape.len().checked_sub(depth).map_or(1, |axis| shape[axis]))
    })
}

/// Returns the index of the matrix of each operand that gives the matrix `batch` of the result.
pub(super) fn locate_batches(left: &[usize], right: &[usize], mut batch: usize) -> [usize; 2] {
    let (mut indices, mut strides) = ([0; 2], [1; 2]);
    for sizes in pair_batch_sizes(left, right) {
        for (operand, size) in sizes.iter().enumerate() {
            indices[operand] += batch % size * strides[operand];
            strides[operand] *= size;
        }
        batch /= sizes[0].max(sizes[1]);
    }
    indices
}
