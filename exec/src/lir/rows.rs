//! The LIR op that copies selected rows: a gather, or an update of some rows of a tensor.

use super::view::View;
use tosa_runtime::kernels::movement::rows::RowMode;

/// `input` and `output` have the axes `[batch, row, chunk]`, and their elements are contiguous runs.
pub(crate) struct RowsOp {
    pub mode: RowMode,
    /// The dense indices or the dense mask, which [`RowMode::Spread`] lacks.
    pub selector: Option<View>,
    /// With [`RowMode::Spread`], a view of the buffer of `output`.
    pub input: View,
    pub output: View,
}

impl RowsOp {
    pub fn kernel_name(&self) -> &'static str {
        match self.mode {
            RowMode::Gather => "gather",
            RowMode::Scatter => "scatter",
            RowMode::Masked(_) => "masked_copy",
            RowMode::Spread => "spread",
        }
    }

    /// Returns the view that has one row for each element of the selector, and then the other view.
    pub fn get_sequential_and_indexed(&self) -> [&View; 2] {
        match self.mode {
            RowMode::Gather => [&self.output, &self.input],
            _ => [&self.input, &self.output],
        }
    }

    /// Returns the bytes that one run reads and writes, which depend on the number of selected rows.
    pub fn count_moved_bytes(&self) -> usize {
        let [rows, _] = self.get_sequential_and_indexed();
        2 * rows.layout.remove_broadcast().byte_count()
            + self.selector.as_ref().map_or(0, |selector| selector.layout.byte_count())
    }
}
