//! Upgrades `resize`.

use tosa_dialect::{Attr, DYNAMIC};

use super::attrs;
use super::rewrite::OpRewriter;
use super::state::{DeferredUpgrade, ResizeAxis};
use crate::result::Result;

pub(super) fn upgrade_resize(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_old_operands(1) {
        return Ok(());
    }
    let offset = rewriter.require_attr("offset", attrs::to_int_array::<2>)?;
    let output_size = rewriter.take_attr_as("output_size", attrs::to_int_array)?;
    let (axes, border) = if output_size.is_some() {
        (convert_strides(rewriter, offset)?, [0; 2])
    } else {
        let scale = rewriter.require_attr("scale", attrs::to_int_array::<4>)?;
        let axis =
            |i: usize| ResizeAxis { unit: scale[2 * i], step: scale[2 * i + 1], offset: offset[i] };
        ([axis(0), axis(1)], rewriter.require_attr("border", attrs::to_int_array)?)
    };
    let [y, x] = axes;
    rewriter.push_shape_operand(&[y.unit, y.step, x.unit, x.step]);
    rewriter.push_shape_operand(&[y.offset, x.offset]);
    rewriter.push_shape_operand(&border);
    let size = output_size.unwrap_or([DYNAMIC; 2]);
    rewriter.deferred = Some(DeferredUpgrade::Border {
        axes,
        border,
        size,
        has_explicit_border: output_size.is_none(),
    });
    Ok(())
}

/// Converts LLVM 15's `stride` and `offset`: fixed-point, or floats if the integer stride is 0.
fn convert_strides(rewriter: &mut OpRewriter<'_>, offset: [i64; 2]) -> Result<[ResizeAxis; 2]> {
    let floats = |attr: &Attr| match attr.as_array()? {
        [y, x] => Some([y.as_float()?, x.as_float()?]),
        _ => None,
    };
    let stride = rewriter.require_attr("stride", attrs::to_int_array::<2>)?;
    let shift =
        rewriter.require_attr("shift", |attr| attr.as_int().filter(|n| (0..32).contains(n)))?;
    let stride_fp = rewriter.require_attr("stride_fp", floats)?;
    let offset_fp = rewriter.require_attr("offset_fp", floats)?;
    let axis = |i: usize| match stride[0] {
        0 => find_fractions(stride_fp[i], offset_fp[i]).ok_or_else(|| {
            rewriter.error("has a 'stride_fp' and an 'offset_fp' that no fractions approximate")
        }),
        _ => Ok(ResizeAxis { unit: 1 << shift, step: stride[i], offset: offset[i] }),
    };
    Ok([axis(0)?, axis(1)?])
}

/// Returns the fractions with the smallest common denominator that round to these two `f32` values.
fn find_fractions(stride: f64, offset: f64) -> Option<ResizeAxis> {
    const MAX_UNIT: i64 = 1 << 16;
    let numerator = |value: f64, unit: i64| {
        let nearest = (value * unit as f64).round();
        let tolerance = f64::from(f32::EPSILON) * value.abs().max(1.0);
        ((nearest / unit as f64 - value).abs() <= tolerance).then_some(nearest as i64)
    };
    (1..=MAX_UNIT).find_map(|unit| {
        Some(ResizeAxis { unit, step: numerator(stride, unit)?, offset: numerator(offset, unit)? })
    })
}
