//! The LIR op of an int8 matrix product that packs neither matrix.

use super::access::Access;
use super::view::{View, has_product_shapes};
use tosa_runtime::kernels::conv::byte_gemm::ByteGemmLanes;
use tosa_runtime::microkernel::MAX_NARROW_COLUMNS;
use tosa_runtime::simd::vector::VECTOR_BYTES;

/// The operands and the output have the axes of the matrices, the rows and the columns.
pub(crate) struct ByteGemmOp {
    pub lanes: ByteGemmLanes,
    pub operands: [View; 2],
    pub zero_points: [View; 2],
    pub output: View,
    pub task_shape: [usize; 3],
}

impl ByteGemmOp {
    /// Returns the right matrices, with the axis last that the kernel loads vectors along.
    fn view_right_runs(&self) -> View {
        let is_transposed = self.lanes == ByteGemmLanes::Depth;
        self.operands[1].transpose(if is_transposed { &[0, 2, 1] } else { &[0, 1, 2] })
    }

    pub(super) fn list_accesses(&self) -> Vec<Access> {
        vec![
            Access::read("left", &self.operands[0], VECTOR_BYTES - 1),
            Access::read("right", &self.view_right_runs(), VECTOR_BYTES - 1),
            Access::read("left_zero_point", &self.zero_points[0], 0),
            Access::read("right_zero_point", &self.zero_points[1], 0),
            Access::write(&self.output),
        ]
    }

    /// Returns true if the views have the shapes and the contiguous axes that the kernel addresses.
    pub(super) fn has_consistent_views(&self) -> bool {
        let (left, output) = (&self.operands[0].layout, &self.output.layout);
        has_product_shapes(&self.operands, &self.output)
            && left.row_length() > 0
            && left.has_contiguous_rows()
            && self.view_right_runs().layout.has_contiguous_rows()
            && self.zero_points.iter().all(|view| view.layout.element_count() > 0)
            && output.element_size == size_of::<i32>()
            && (self.lanes == ByteGemmLanes::Depth || output.has_contiguous_rows())
            && (self.lanes != ByteGemmLanes::Rows || output.row_length() <= MAX_NARROW_COLUMNS)
            && (self.lanes != ByteGemmLanes::Outputs || self.has_tiny_rows())
    }

    /// Returns true if the views meet the requirements of [`ByteGemmLanes::Outputs`].
    pub fn has_tiny_rows(&self) -> bool {
        let ([left, right], output) =
            (self.operands.each_ref().map(|view| &view.layout), &self.output.layout);
        let sizes = [left.row_length(), right.row_length(), left.strides[1], right.strides[1]];
        sizes.iter().all(|&size| size <= MAX_NARROW_COLUMNS)
            && output.strides[1] == output.row_length() * output.element_size
    }
}
