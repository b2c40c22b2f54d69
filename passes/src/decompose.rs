//! `--tosa-optional-decompositions`: decomposes depthwise and transposed convolutions.

use tosa_dialect::{
    Attr, DenseElements, Dims, Module, Name, NewOp, Op, OpId, OpKind, Type, ValueId,
};

use crate::manager::{Anchor, PassDef};
use crate::rewrite::{Rewriter, get_constant, may_be_non_finite, rewrite};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-optional-decompositions",
    display_name: "TosaOptionalDecompositionsPass",
    summary: "Rewrite 1x1 depthwise and transposed convolutions with simpler ops",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _| {
        decompose(module, function);
        Ok(())
    },
};

/// No sum or product of two sizes up to this overflows.
const MAX_SIZE: i64 = 1 << 20;

/// Rewrites each transposed convolution within `root` as a `conv2d`, and each depthwise one with a
/// 1x1 kernel as a `mul`, if all sizes but the batch are known.
pub fn decompose(module: &mut Module, root: OpId) {
    rewrite(module, root, decompose_convolution);
}

/// Inserts the ops that [`decompose`] replaces the op `id` with, and returns their result.
pub fn decompose_convolution(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let is_depthwise = match rewriter.op(id).kind() {
        OpKind::DepthwiseConv2d => true,
        OpKind::TransposeConv2d => false,
        _ => return None,
    };
    let pad = if is_depthwise { Name::Pad } else { Name::OutPad };
    let convolution = Convolution::read(rewriter.op(id), pad)?;
    let is_strided = convolution.stride != [1, 1];
    match is_depthwise {
        true if is_strided || convolution.weight_shape[..2] != [1, 1] => None,
        false if !is_strided => Some(convolution.lower_unit_stride(rewriter)),
        _ if convolution.needs_f32_sum(rewriter) => Some(convolution.compute_in_f32(rewriter)),
        true => convolution.lower_to_mul(rewriter),
        false => Some(convolution.lower_strided(rewriter)),
    }
}

/// Consecutive phases of a strided transposed convolution, along one axis, with equally many taps.
#[derive(Clone, Copy)]
struct PhaseGroup {
    first_phase: i64,
    phase_count: i64,
    tap_count: i64,
}

impl PhaseGroup {
    /// Groups the phases of a kernel of `kernel_size` taps. With `is_padded` there is one group,
    /// which includes the zero taps that extend the kernel to a multiple of `stride`.
    fn partition(kernel_size: i64, stride: i64, is_padded: bool) -> Vec<Self> {
        let tap_count = (kernel_size - 1) / stride + 1;
        let full_count = if is_padded { stride } else { (kernel_size - 1) % stride + 1 };
        let full = Self { first_phase: 0, phase_count: full_count, tap_count };
        let short = Self {
            first_phase: full_count,
            phase_count: stride - full_count,
            tap_count: tap_count - 1,
        };
        [full, short].into_iter().filter(|group| group.phase_count * group.tap_count > 0).collect()
    }
}

/// A convolution whose sizes are known, except perhaps the batch.
struct Convolution {
    op: OpId,
    input: ValueId,
    weight: ValueId,
    bias: ValueId,
    zero_points: [ValueId; 2],
    result: Type,
    input_shape: [i64; 4],
    weight_shape: [i64; 4],
    pad: [i64; 4],
    stride: [i64; 2],
}

impl Convolution {
    fn read(op: Op<'_>, pad: Name) -> Option<Self> {
        let [input, weight, bias, input_zp, weight_zp] = std::array::from_fn(|i| op.operand(i));
        let this = Self {
            op: op.id(),
            input: input.id(),
            weight: weight.id(),
            bias: bias.id(),
            zero_points: [input_zp.id(), weight_zp.id()],
            result: op.result(0).ty(),
            input_shape: input.shape()?.try_into().ok()?,
            weight_shape: weight.shape()?.try_into().ok()?,
            pad: op.ints_attr(pad).try_into().ok()?,
            stride: op.ints_attr(Name::Stride).try_into().ok()?,
        };
        let sizes =
            [&this.input_shape[1..], &this.weight_shape, &this.result.shape()?[1..], &this.stride];
        let are_static = sizes.into_iter().flatten().all(|size| (1..=MAX_SIZE).contains(size));
        (are_static && this.pad.iter().all(|pad| (-MAX_SIZE..=MAX_SIZE).contains(pad)))
            .then_some(this)
    }

    /// Returns true if the sum of products may overflow `f16` before the bias is added, although
    /// the op accumulates in `f32`.
    fn needs_f32_sum(&self, rewriter: &Rewriter<'_>) -> bool {
        self.result.element() == Type::F16
            && rewriter.op(self.op).type_attr(Name::AccType) == Type::F32
            && get_constant(rewriter.value(self.bias)).and_then(DenseElements::splat_float)
                != Some(0.0)
    }

    /// Returns the same op on `f32` between casts. The driver then decomposes that op.
    fn compute_in_f32(&self, rewriter: &mut Rewriter<'_>) -> ValueId {
        let mut new = rewriter.op(self.op).to_new_op();
        for operand in &mut new.operands {
            *operand = rewriter.cast(*operand, Type::F32);
        }
        new.results[0] = self.result.with_element(Type::F32);
        let sum = rewriter.insert(new);
        rewriter.cast(sum, self.result.element())
    }

    /// A depthwise convolution with a 1x1 kernel multiplies each channel by its weights.
    fn lower_to_mul(&self, rewriter: &mut Rewriter<'_>) -> Option<ValueId> {
        let element = self.result.element();
        let [input_zp, weight_zp] = self.zero_points.map(|zero_point| {
            get_constant(rewriter.value(zero_point)).map(|dense| dense.splat_int().unwrap_or(0))
        });
        let (input_zp, weight_zp) = (input_zp?, weight_zp?);
        let is_quantized = |value| rewriter.ty(value).is_quantized();
        if [self.input, self.weight].into_iter().any(is_quantized) {
            return None;
        }

        let input = rewriter.reshape(self.input, &[&self.input_shape[..], &[1]].concat());
        let (input, weight) = (rewriter.cast(input, element), rewriter.cast(self.weight, element));
        let mut input = subtract_zero_point(rewriter, input, input_zp);
        let weight = subtract_zero_point(rewriter, weight, weight_zp);
        let padding = [&[0; 2][..], &self.pad, &[0; 4]].concat();
        let add_padding = |rewriter: &mut Rewriter<'_>, value| match self.pad {
            [0, 0, 0, 0] => value,
            _ => rewriter.pad(value, &padding, |rewriter| rewriter.splat(&[1], element, 0)),
        };
        // Padding times a non-finite weight is NaN, so the product is padded in that case.
        let pads_product = may_be_non_finite(rewriter.value(self.weight));
        if !pads_product {
            input = add_padding(rewriter, input);
        }
        let mut shape = Dims::from_slice(rewriter.ty(input).shape().unwrap_or_default());
        shape[4] = self.weight_shape[3];
        let operands = [input, rewriter.raise_rank(weight, 5), rewriter.splat(&[1], Type::I8, 0)];
        let mut product =
            rewriter.insert_simple(OpKind::Mul, &operands, Type::tensor(&shape, element));
        if pads_product {
            product = add_padding(rewriter, product);
        }
        let product = rewriter.reshape(product, self.result.shape().unwrap_or_default());
        Some(self.add_bias(rewriter, product))
    }

    /// With no stride, a transposed convolution is a convolution with the kernel flipped.
    fn lower_unit_stride(&self, rewriter: &mut Rewriter<'_>) -> ValueId {
        let pad = std::array::from_fn(|side| self.weight_shape[1 + side / 2] - 1 + self.pad[side]);
        let weight = flip_kernel(rewriter, self.weight);
        self.convolve(rewriter, [self.input, weight, self.bias], pad, self.result)
    }

    /// With a stride, each phase of the output is a convolution with its own taps of the kernel.
    /// A convolution computes a group of phases as channels, which are then interleaved.
    fn lower_strided(&self, rewriter: &mut Rewriter<'_>) -> ValueId {
        let [batch, height, width, _] = self.input_shape;
        let [channels, kernel_y, kernel_x, depth] = self.weight_shape;
        let [stride_y, stride_x] = self.stride;
        let (taps_y, taps_x) = ((kernel_y - 1) / stride_y + 1, (kernel_x - 1) / stride_x + 1);
        let element = self.result.element();

        let extra = [0, 0, 0, taps_y * stride_y - kernel_y, 0, taps_x * stride_x - kernel_x, 0, 0];
        let weight = pad_with_zero_point(rewriter, self.weight, &extra, self.zero_points[1]);
        let weight =
            rewriter.reshape(weight, &[channels, taps_y, stride_y, taps_x, stride_x, depth]);
        let weight = rewriter.transpose(weight, &[2, 4, 0, 1, 3, 5]);

        // A zero tap times a non-finite input is NaN, so the added taps are left out in that case.
        let is_padded = !may_be_non_finite(rewriter.value(self.input));
        let column_groups = PhaseGroup::partition(kernel_x, stride_x, is_padded);
        let mut parts = Vec::new();
        for row_group in PhaseGroup::partition(kernel_y, stride_y, is_padded) {
            let convolve = |&group| self.convolve_phases(rewriter, weight, [row_group, group]);
            let row_parts: Vec<_> = column_groups.iter().map(convolve).collect();
            parts.push(concat_phases(rewriter, &row_parts, 4, stride_x));
        }
        let output = concat_phases(rewriter, &parts, 3, stride_y);
        let (rows, columns) = (height + taps_y - 1, width + taps_x - 1);
        let output = rewriter.transpose(output, &[0, 1, 3, 2, 4, 5]);
        let full_shape = [batch, rows * stride_y, columns * stride_x, channels];
        let output = rewriter.reshape(output, &full_shape);

        // A negative `out_pad` crops the output, and a positive one extends it.
        let (mut start, mut size, mut padding) = ([0; 4], full_shape, [0; 8]);
        for (axis, before) in [(1, self.pad[0]), (2, self.pad[2])] {
            let required = self.result.dim(axis) - before.max(0);
            start[axis] = (-before).max(0);
            size[axis] = required.min(full_shape[axis] - start[axis]);
            padding[2 * axis..][..2].copy_from_slice(&[before.max(0), required - size[axis]]);
        }
        let output = rewriter.slice(output, &start, &size, Type::tensor(&size, element));
        let output = rewriter.pad(output, &padding, |rewriter| rewriter.splat(&[1], element, 0));
        self.add_bias(rewriter, output)
    }

    /// Computes the phases in `groups` as `[batch, rows, columns, phase_y, phase_x, channels]`.
    /// `weight` is laid out as `[phase_y, phase_x, channels, tap_y, tap_x, depth]`.
    fn convolve_phases(
        &self,
        rewriter: &mut Rewriter<'_>,
        mut weight: ValueId,
        groups: [PhaseGroup; 2],
    ) -> ValueId {
        let ([batch, height, width, _], [y, x]) = (self.input_shape, groups);
        let [channels, _, _, depth] = self.weight_shape;
        let weight_type = rewriter.ty(weight);
        let size = [y.phase_count, x.phase_count, channels, y.tap_count, x.tap_count, depth];
        if weight_type.shape() != Some(&size) {
            let start = [y.first_phase, x.first_phase, 0, 0, 0, 0];
            weight = rewriter.slice(weight, &start, &size, weight_type.with_shape(&size));
        }
        let output_channels = y.phase_count * x.phase_count * channels;
        let weight = rewriter.reshape(weight, &[output_channels, y.tap_count, x.tap_count, depth]);
        let weight = flip_kernel(rewriter, weight);

        let (extra_rows, extra_columns) = (weight_type.dim(3) - 1, weight_type.dim(4) - 1);
        let mut conv_padding = [y.tap_count - 1, extra_rows, x.tap_count - 1, extra_columns];
        let mut input = self.input;
        // A convolution skips its own padding, but multiplies that of a `pad` by the weights.
        if !may_be_non_finite(rewriter.value(self.weight)) {
            let padding = [&[0; 2][..], &std::mem::take(&mut conv_padding), &[0; 2]].concat();
            input = pad_with_zero_point(rewriter, input, &padding, self.zero_points[0]);
        }
        let zero_bias = rewriter.splat(&[output_channels], rewriter.ty(self.bias).element(), 0);
        let (rows, columns) = (height + extra_rows, width + extra_columns);
        let ty = Type::tensor(&[batch, rows, columns, output_channels], self.result.element());
        let output = self.convolve(rewriter, [input, weight, zero_bias], conv_padding, ty);
        rewriter.reshape(output, &[batch, rows, columns, y.phase_count, x.phase_count, channels])
    }

    fn convolve(
        &self,
        rewriter: &mut Rewriter<'_>,
        operands: [ValueId; 3],
        pad: [i64; 4],
        ty: Type,
    ) -> ValueId {
        let new = NewOp::new(OpKind::Conv2d)
            .operands(operands.into_iter().chain(self.zero_points))
            .result(ty)
            .attrs(rewriter.op(self.op).attrs().without(Name::OutPad))
            .attr(Name::Pad, Attr::i64s(&pad))
            .attr(Name::Stride, Attr::i64s(&[1, 1]))
            .attr(Name::Dilation, Attr::i64s(&[1, 1]));
        rewriter.insert(new)
    }

    fn add_bias(&self, rewriter: &mut Rewriter<'_>, sum: ValueId) -> ValueId {
        let bias = rewriter.reshape(self.bias, &[1, 1, 1, rewriter.ty(self.bias).dim(0)]);
        rewriter.insert_simple(OpKind::Add, &[sum, bias], self.result)
    }
}

/// Concatenates `parts` along `axis`, and appends zeros for the phases up to `stride` with no taps.
fn concat_phases(
    rewriter: &mut Rewriter<'_>,
    parts: &[ValueId],
    axis: usize,
    stride: i64,
) -> ValueId {
    let ty = rewriter.ty(parts[0]);
    let mut shape = Dims::from_slice(ty.shape().unwrap_or_default());
    let missing_count = stride - std::mem::replace(&mut shape[axis], stride);
    match *parts {
        [part] if missing_count == 0 => part,
        [part] => {
            let mut padding = vec![0; 2 * shape.len()];
            padding[2 * axis + 1] = missing_count;
            rewriter.pad(part, &padding, |rewriter| rewriter.splat(&[1], ty.element(), 0))
        }
        _ => {
            let concat = NewOp::new(OpKind::Concat).operands(parts.iter().copied());
            rewriter.insert(
                concat.result(ty.with_shape(&shape)).attr(Name::Axis, Attr::i32(axis as i32)),
            )
        }
    }
}

fn subtract_zero_point(rewriter: &mut Rewriter<'_>, value: ValueId, zero_point: i64) -> ValueId {
    if zero_point == 0 {
        return value;
    }
    let ty = rewriter.ty(value);
    let zero_point = rewriter.scalar(ty.rank().unwrap_or(0), ty.element(), zero_point);
    rewriter.insert_simple(OpKind::Sub, &[value, zero_point], ty)
}

fn flip_kernel(rewriter: &mut Rewriter<'_>, weight: ValueId) -> ValueId {
    let weight = rewriter.reverse(weight, 1);
    rewriter.reverse(weight, 2)
}

fn pad_with_zero_point(
    rewriter: &mut Rewriter<'_>,
    value: ValueId,
    padding: &[i64],
    zero_point: ValueId,
) -> ValueId {
    let element = rewriter.ty(value).element();
    // A quantized tensor is padded with a quantized value, while its zero point has the storage type.
    rewriter.pad(value, padding, |rewriter| {
        match get_constant(rewriter.value(zero_point)).and_then(DenseElements::splat_int) {
            Some(fill) if rewriter.ty(zero_point).element() != element => {
                rewriter.splat(&[1], element, fill)
            }
            _ => zero_point,
        }
    })
}
