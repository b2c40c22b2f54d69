//! The arithmetic of a window that slides over an image, for convolutions and pools.

use super::prelude::*;

/// The parameters of a window, from attributes or from shape operands. `pad` has two sizes for each
/// spatial axis, and `dilation` is empty for a pool.
#[derive(Clone, Copy)]
pub(super) struct WindowParams<'a> {
    pub pad: &'a [i64],
    pub stride: &'a [i64],
    pub dilation: &'a [i64],
}

impl<'a> WindowParams<'a> {
    pub(super) fn from_attrs(op: Op<'a>) -> Self {
        let dilation = op.def().attr(Name::Dilation).map(|_| op.ints_attr(Name::Dilation));
        let (pad, stride) = (op.ints_attr(Name::Pad), op.ints_attr(Name::Stride));
        Self { pad, stride, dilation: dilation.unwrap_or_default() }
    }

    /// Checks that no padding is negative, and that the strides and dilations are positive.
    pub(super) fn verify(self, op: Op<'_>) -> CheckResult {
        check_minimum(op, Name::Pad, self.pad, 0)?;
        check_minimum(op, Name::Stride, self.stride, 1)?;
        check_minimum(op, Name::Dilation, self.dilation, 1)
    }
}

/// Returns the values of the last three operands, which are shapes, if all are known.
pub(super) fn get_window_operands(op: Op<'_>, sizes: ShapeOperands<'_>) -> Option<[Dims; 3]> {
    let first = op.operand_count() - 3;
    Some([sizes(first)?, sizes(first + 1)?, sizes(first + 2)?])
}

/// A window along one spatial axis of an op's first operand.
pub(super) struct Window {
    /// The axis, among the spatial ones.
    axis: usize,
    /// The padded input size minus the dilated window size; `None` if either is dynamic.
    slide_range: Option<i128>,
    stride: i128,
}

impl Window {
    /// The window of `size` taps along spatial `axis`.
    pub(super) fn new(op: Op<'_>, params: WindowParams<'_>, axis: usize, size: i64) -> Self {
        let dilation = params.dilation.get(axis).copied().unwrap_or(1);
        let pad = &params.pad[2 * axis..];
        let slide_range = to_static_size(op.operand(0).dim(axis + 1))
            .zip(to_static_size(size))
            .map(|(input, size)| {
                input - 1 + i128::from(pad[0]) + i128::from(pad[1])
                    - (size - 1) * i128::from(dilation)
            });
        Self { axis, slide_range, stride: params.stride[axis].into() }
    }

    /// The output size, which is the number of window positions.
    pub(super) fn output_size(&self) -> i64 {
        to_size(
            self.slide_range
                .and_then(|slide_range| Some(slide_range.checked_div(self.stride)? + 1)),
        )
    }

    /// Checks that the last window ends at the edge of the padded input, and the result size.
    pub(super) fn verify(&self, op: Op<'_>) -> CheckResult {
        let Some(slide_range) = self.slide_range.filter(|_| op.result(0).rank().is_some()) else {
            return Ok(());
        };
        let (axis, stride) = (self.axis + 1, self.stride);
        ensure!(
            op,
            slide_range % stride == 0,
            "has a window that moves {slide_range} along axis {axis}, which is not a multiple of the stride {stride}"
        );
        check_result_size(op, axis, slide_range / stride + 1)
    }

    /// Checks that the padded input is at least as large as the window.
    pub(super) fn check_fits_input(&self, op: Op<'_>) -> CheckResult {
        let fits = self.slide_range.is_none_or(|slide_range| slide_range >= 0);
        ensure!(op[0], fits, "has a window larger than its input along axis {}", self.axis + 1);
        Ok(())
    }
}

/// Checks that the result size along `axis` is compatible with `expected`.
pub(super) fn check_result_size(op: Op<'_>, axis: usize, expected: i128) -> CheckResult {
    let found = op.result(0).dim(axis);
    ensure!(
        op,
        to_static_size(found).is_none_or(|found| found == expected),
        "gives size {expected} along axis {axis}, but the result has {found}"
    );
    Ok(())
}

/// Checks that none of the `values` of the parameter `name` is below `min`.
pub(super) fn check_minimum(op: Op<'_>, name: Name, values: &[i64], min: i64) -> CheckResult {
    ensure!(
        op,
        values.iter().all(|&v| v >= min),
        "'{name}' is {values:?}, but cannot be below {min}"
    );
    Ok(())
}
