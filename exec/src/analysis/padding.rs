//! The padding around a tensor.

use super::layout::Layout;
use crate::collect::CollectVec;

/// The number of padding elements on the two sides of one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AxisPadding {
    pub before: usize,
    pub after: usize,
}

/// The padding of each axis of a tensor.
#[derive(Clone, Debug)]
pub(crate) struct Padding {
    pub axes: Vec<AxisPadding>,
}

impl Padding {
    pub fn is_zero(&self) -> bool {
        self.axes.iter().all(|&axis| axis == AxisPadding::default())
    }

    pub fn pad_shape(&self, shape: &[usize]) -> Vec<usize> {
        shape
            .iter()
            .zip(&self.axes)
            .map(|(size, axis)| axis.before + size + axis.after)
            .collect_vec()
    }

    /// Returns the part of `padded` that is not padding.
    pub fn slice_interior(&self, padded: &Layout) -> Layout {
        let sizes = padded.shape.iter().zip(&self.axes);
        let (starts, shape): (Vec<_>, Vec<_>) =
            sizes.map(|(size, axis)| (axis.before, size - axis.before - axis.after)).unzip();
        padded.slice(&starts, &shape)
    }
}
