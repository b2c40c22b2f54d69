//! The images that a layer reads and writes.

use crate::lir::builder::Builder;
use crate::lir::metadata::StepMetadata;
use crate::lir::op::LirKind;
use crate::lir::scalar::{LayerOp, ScalarCoreOp};
use crate::lir::view::View;
use std::sync::Arc;
use tosa_runtime::scalar_core::window::{WindowAlgorithm, WindowAxis, WindowShape};

/// The views are `[image, row, column, channel]`.
pub(super) struct LayerOperands {
    pub shape: WindowShape,
    pub input: View,
    pub residual: Option<View>,
    pub output: View,
}

impl LayerOperands {
    /// Without `windows` for the two spatial axes, the layer is pointwise.
    ///
    /// Kernels work along rows, so a layer that is one pixel wide gets another axis as its columns.
    pub fn new(
        input: View,
        residual: Option<View>,
        output: View,
        windows: Option<[WindowAxis; 2]>,
    ) -> Self {
        let [image_count, height, width, output_channels] = output.layout.leading_shape();
        let [rows, columns] = windows.unwrap_or([height, width].map(WindowAxis::pointwise));
        let (axes, single) =
            ([WindowAxis::pointwise(image_count), rows, columns], WindowAxis::pointwise(1));
        let order = match (rows == single, columns == single) {
            (true, true) => [1, 2, 0, 3],
            (false, true) => [0, 2, 1, 3],
            (_, false) => [0, 1, 2, 3],
        };
        let shape = WindowShape {
            image_count: axes[order[0]].output_size,
            rows: axes[order[1]],
            columns: axes[order[2]],
            input_channels: input.layout.row_length(),
            output_channels,
        };
        let residual = residual.map(|view| view.transpose(&order));
        Self { shape, input: input.transpose(&order), residual, output: output.transpose(&order) }
    }

    /// Returns the layer that `algorithm` computes from these operands. It may run in place if it is pointwise.
    pub fn into_layer(
        self,
        name: &'static str,
        algorithm: Arc<dyn WindowAlgorithm>,
        weights: Option<View>,
    ) -> LayerOp {
        let Self { shape, input, residual, output } = self;
        let allows_in_place = shape.is_pointwise();
        LayerOp {
            name,
            algorithm,
            pipelined_algorithm: None,
            allows_in_place,
            shape,
            input,
            residual,
            weights,
            output,
        }
    }
}

pub(super) fn push_scalar_op(builder: &mut Builder<'_>, op: ScalarCoreOp, metadata: StepMetadata) {
    builder.push(LirKind::ScalarCore(Box::new(op)), metadata);
}
