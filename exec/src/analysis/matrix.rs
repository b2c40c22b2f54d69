//! The large constant operands of products and gathers, as matrices in a packed format.

use super::constant::{ConstantView, Constants};
use super::dequantization::{Dequantization, GroupParams, MAX_EXACT_INTEGER};
use super::index_map::IndexMap;
use super::layout::Layout;
use super::ops::{MAX_LIST_LENGTH, get_spec};
use crate::storage::constant_cache::{ConstantCache, ConstantKey};
use tosa_dialect::{Op, OpKind};
use tosa_runtime::kernels::conv::compressed::MatrixFormat;
use tosa_runtime::microkernel::PANEL_CHANNELS;
use tosa_runtime::types::ElementType::*;

/// With fewer weights, a matrix is as fast expanded, and its bytes do not matter.
const MIN_ELEMENTS: usize = 1 << 14;

/// With fewer rows, a group's scales take more than twice the bytes of 4-bit elements.
const MIN_GROUP_ROWS: usize = 4;

/// The weights of a product or the table of a `gather`. The elements stay in the source file.
pub(crate) struct ConstantMatrix<'m> {
    /// A constant op's elements. The layout is unused.
    pub stored: ConstantView<'m>,
    pub indices: IndexMap,
    pub image_count: usize,
    /// Its element type is unsigned if there are zero points. Signed elements then get an offset.
    pub format: MatrixFormat,
    /// The operand, and the kind of its op.
    source: (ConstantView<'m>, OpKind),
    scales: Option<GroupParams>,
    zero_points: Option<GroupParams>,
}

/// Returns the operand of `op` that is a matrix, and its layout as `[images, channels, rows]`.
pub(crate) fn find_matrix_operand(op: Op<'_>) -> Option<(usize, Layout)> {
    let get_shape = |operand| get_spec(op.operand(operand)).shape;
    Some(match op.kind() {
        OpKind::Gather => (0, Layout::dense(&get_shape(0), 1)),
        OpKind::MatMul => (1, Layout::dense(&get_shape(1), 1).transpose(&[0, 2, 1])),
        OpKind::Conv2d | OpKind::Conv3d => {
            let shape = get_shape(1);
            (1, Layout::dense(&[1, shape[0], shape[1..].iter().product()], 1))
        }
        _ => return None,
    })
}

impl<'m> ConstantMatrix<'m> {
    /// Returns `None` if the matrix operand of `op` is small, has no packed format, or cannot be read.
    pub fn new(constants: &Constants<'m>, op: Op<'m>) -> Option<Self> {
        let (operand, layout) = find_matrix_operand(op)?;
        let view = constants.get(op.operand(operand))?;
        let [image_count, channel_count, row_count] = layout.leading_shape();
        if layout.element_count() < MIN_ELEMENTS
            || image_count * channel_count + row_count > MAX_LIST_LENGTH
            || view.splat_bits().is_some()
        {
            return None;
        }
        let source = (view.clone(), op.kind());
        let chain = Dequantization::trace(view, IndexMap::from_layout(layout))?;
        let (stored, product, group_rows) =
            (chain.stored.element, chain.get_product(), chain.find_group_rows());
        let is_supported = match stored {
            I4 | U4 | I8 | U8 | F8E4M3 | F8E5M2 | F16 | Bf16 => group_rows >= MIN_GROUP_ROWS,
            F32 => !chain.has_arithmetic(),
            _ => false,
        };
        if !is_supported
            || !matches!(product, F16 | Bf16 | F32)
            || chain.stored.splat_bits().is_some()
        {
            return None;
        }
        let [scales, zero_points] = chain.read_params()?;
        let element = if zero_points.is_some() { stored.unsigned() } else { stored };
        let panel_channels = PANEL_CHANNELS;
        let format =
            MatrixFormat { element, product, channel_count, row_count, group_rows, panel_channels };
        let Dequantization { stored, indices, .. } = chain;
        Some(Self { stored, indices, image_count, format, source, scales, zero_points })
    }

    /// Returns the key of the packed matrix.
    pub fn get_key(&self, cache: &ConstantCache) -> Option<ConstantKey> {
        Some(self.source.0.get_key(cache)?.with((self.source.1, self.format.panel_channels)))
    }

    /// Returns the scale and the zero point of `group` of `channel`, which counts over all images.
    pub fn get_params(&self, channel: usize, group: usize) -> [f32; 2] {
        let get = |GroupParams { values, indices }: &GroupParams| {
            values[indices.channels[channel] + indices.rows[group * self.format.group_rows]]
        };
        [self.scales.as_ref().map_or(1.0, get), self.zero_points.as_ref().map_or(0.0, get)]
    }

    /// Returns true if each scale is 0 or has a magnitude between `1 / limit` and `limit`.
    pub fn has_scales_within(&self, limit: f32) -> bool {
        let mut scales = self.scales.iter().flat_map(|scales| &scales.values);
        scales.all(|scale| *scale == 0.0 || (1.0 / limit..limit).contains(&scale.abs()))
    }

    /// Returns true if no scale makes a weight overflow, given the largest magnitude of a float element.
    pub fn has_finite_products(&self, max_element: f64) -> bool {
        let find_max = |params: &Option<GroupParams>, default: f32| {
            let values = params.iter().flat_map(|params| &params.values);
            // NaN has the largest bits.
            let max_bits = values.map(|value| value.abs().to_bits()).max();
            f64::from(max_bits.map_or(default, f32::from_bits))
        };
        let max_difference = match self.format.element.is_float() {
            true => max_element,
            false => f64::from(MAX_EXACT_INTEGER) + find_max(&self.zero_points, 0.0),
        };
        let product = self.format.product;
        product.decode(product.encode(max_difference * find_max(&self.scales, 1.0))).is_finite()
    }

    /// Returns true if both matrices store the same element for each weight.
    pub fn has_same_elements(&self, other: &Self, cache: &mut ConstantCache) -> bool {
        self.indices == other.indices && self.stored.has_same_data(&other.stored, cache)
    }

    /// Returns true if both matrices have the same format, scales and zero points.
    pub fn has_same_params(&self, other: &Self) -> bool {
        let group_count = self.format.row_count.div_ceil(self.format.group_rows);
        let is_equal = |channel| {
            (0..group_count).all(|group| {
                let get_bits = |matrix: &Self| matrix.get_params(channel, group).map(f32::to_bits);
                get_bits(self) == get_bits(other)
            })
        };
        self.format == other.format && (0..self.indices.channels.len()).all(is_equal)
    }
}
