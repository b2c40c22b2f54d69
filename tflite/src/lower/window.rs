//! The padding of sliding windows, and pools.

use tosa_dialect::{Attr, Name};

use super::prelude::*;
use super::quantization::bind_activated;
use schema::conv_2d::{PADDING, STRIDE_H, STRIDE_W};
use schema::pool::{ACTIVATION, FILTER_H, FILTER_W};

/// A window along one spatial axis. All its sizes are positive.
#[derive(Clone, Copy)]
pub struct Window {
    pub tap_count: i64,
    pub stride: i64,
    pub dilation: i64,
    /// Whether the padding is `SAME`, and not `VALID`.
    is_padded: bool,
}

impl Window {
    pub fn new(op: &Operator<'_>, tap_count: i64, stride: i64, dilation: i64) -> Result<Self> {
        ensure!(
            op.graph,
            tap_count.min(stride).min(dilation) > 0,
            "the window size {tap_count}, stride {stride} and dilation {dilation} must be positive"
        );
        Ok(Self { tap_count, stride, dilation, is_padded: op.read_enum(PADDING) == 0 })
    }

    fn compute_extent(self) -> i64 {
        (self.tap_count - 1) * self.dilation + 1
    }

    /// Returns the padding before and after an input of this `size` with which the last window ends
    /// at the edge. The latter is negative if the end of the input is not read.
    pub fn compute_padding(self, size: Size<'_>) -> [Size<'_>; 2] {
        let extent = self.compute_extent();
        let step_count = (size - if self.is_padded { 1 } else { extent }) / self.stride;
        let total = step_count * self.stride + extent - size;
        let before = total.max(0) / 2;
        [before, total - before]
    }
}

/// Returns the input and the `pad` and `stride` attributes for `windows`. If the padding depends on
/// a dynamic size, the input is padded with `pad_value`.
pub fn fit_windows<'g>(
    mut x: Node<'g>,
    windows: &[Window],
    pad_value: Option<f64>,
) -> Result<(Node<'g>, Vec<(Name, Attr)>)> {
    let mut pad = Vec::new();
    x.check_rank(windows.len() + 2)?;
    for (axis, window) in (1..).zip(windows) {
        let size = x.get_size(axis);
        let sides = match (size.get_static(), pad_value) {
            (Some(_), _) => window.compute_padding(size),
            (None, _) if !window.is_padded => [Size::Static(0); 2],
            (None, _) if window.stride == 1 => window.compute_padding(Size::Static(1)),
            (None, Some(value)) => {
                let [before, after] = window.compute_padding(size);
                let margin = Size::Static(window.compute_extent() / 2);
                let padded = x.pad(axis, &[margin; 2], x.create_scalar(value));
                x = padded.slice(axis, margin - before, before + size + after);
                [Size::Static(0); 2]
            }
            (None, None) => window.compute_padding(size),
        };
        let (before, after) =
            (x.graph.require_static(sides[0])?, x.graph.require_static(sides[1])?);
        if after < 0 {
            x = x.slice(axis, 0.into(), size + after);
        }
        pad.extend([before, after.max(0)]);
    }
    let strides = Vec::from_iter(windows.iter().map(|window| window.stride));
    Ok((x, vec![(Name::Pad, Attr::i64s(&pad)), (Name::Stride, Attr::i64s(&strides))]))
}

fn fit_pool<'g>(
    op: &Operator<'g>,
    x: Node<'g>,
    pad_value: Option<f64>,
) -> Result<(Node<'g>, Vec<(Name, Attr)>)> {
    let kernel = [op.read_int(FILTER_H), op.read_int(FILTER_W)];
    let windows = [
        Window::new(op, kernel[0], op.read_int(STRIDE_H), 1)?,
        Window::new(op, kernel[1], op.read_int(STRIDE_W), 1)?,
    ];
    let (x, mut attrs) = fit_windows(x, &windows, pad_value)?;
    attrs.push((Name::Kernel, Attr::i64s(&kernel)));
    Ok((x, attrs))
}

fn compute_average<'g>(op: &Operator<'g>, x: Node<'g>) -> Result<Node<'g>> {
    let (x, mut attrs) = fit_pool(op, x, None)?;
    attrs.push((Name::AccType, if x.element().is_int() { Type::I32 } else { Type::F32 }.into()));
    // TFLite rounds the stored integers, so ties depend on their sign and not on the zero point.
    let zero = op.graph.create_ints(x.element(), &[-op.get_output()?.get_offset()]);
    Ok(x.apply(OpKind::AvgPool2d, &[zero, zero], &attrs))
}

pub fn lower_average_pool(op: &Operator<'_>) -> Result {
    bind_activated(op, ACTIVATION, compute_average(op, op.get_node(0)?)?)
}

pub fn lower_l2_pool(op: &Operator<'_>) -> Result {
    let x = op.get_node(0)?;
    bind_activated(op, ACTIVATION, compute_average(op, x * x)?.sqrt())
}

pub fn lower_max_pool(op: &Operator<'_>) -> Result {
    let x = op.get_node(0)?;
    let lowest = x.element().int_range().map_or(f64::NEG_INFINITY, |(min, _)| min as f64);
    let (x, attrs) = fit_pool(op, x, Some(lowest))?;
    bind_activated(op, ACTIVATION, x.apply(OpKind::MaxPool2d, &[], &attrs))
}
