//! Rewrites convolutions whose groups of channels leave most lanes idle. TOSA has no grouped convolution, so
//! exporters write one as slices of the channels, a `conv2d` of each, and a `concat`.

use super::constants::{insert_bytes, read_constant_view};
use super::replace::replace_ops;
use crate::algorithm::dwconv::has_grouped_kernel;
use crate::analysis::ops::{MAX_LIST_LENGTH, get_spec};
use crate::collect::CollectVec;
use tosa_dialect::{Attr, DenseElements, Module, Name, NewOp, Op, OpId, OpKind, Type, ValueId};
use tosa_passes::Rewriter;
use tosa_runtime::simd::vector::LANES;

/// With more outputs, a `conv2d` in place of a depthwise convolution multiplies too many zero weights.
const MAX_DIAGONAL_CHANNELS: i64 = 4;

pub(super) fn regroup_convolutions(module: &mut Module, function: OpId) -> bool {
    let has_merged = replace_ops(module, function, |op| op.kind() == OpKind::Concat, merge_groups);
    replace_ops(module, function, is_strided_filter_bank, convert_filter_bank) || has_merged
}

/// Returns true if `op` is a depthwise convolution of few channels with long windows that are not adjacent.
/// A `conv2d` vectorizes along those.
fn is_strided_filter_bank(op: Op<'_>) -> bool {
    if op.kind() != OpKind::DepthwiseConv2d {
        return false;
    }
    let [_, width, channel_count, multiplier] = std::array::from_fn(|axis| op.operand(1).dim(axis));
    // Weights between the channels would be exact only in integers.
    let has_few_bytes = op.operands().take(2).all(|value| value.element() == Type::I8)
        && channel_count.saturating_mul(multiplier) <= MAX_DIAGONAL_CHANNELS;
    (channel_count == 1 || has_few_bytes)
        && width.saturating_mul(channel_count) >= LANES as i64
        && op.ints_attr(Name::Stride)[1] > channel_count
        && op.ints_attr(Name::Dilation)[1] == 1
}

/// Weights between the channels are the zero point.
fn convert_filter_bank(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let (op, spec) = (rewriter.op(id), get_spec(rewriter.op(id).operand(1)));
    let [height, width, channel_count, multiplier] = spec.shape[..] else { return None };
    let (weights, size) = (read_constant_view(op.operand(1))?, spec.element.size());
    let zero_point =
        if channel_count == 1 { 0 } else { op.operand(4).constant()?.uniform_bits()? };
    let (output_count, mut matrix) =
        (channel_count * multiplier, vec![zero_point as u8; weights.len() * channel_count]);
    for (index, weight) in weights.chunks(size).enumerate() {
        let (tap, output) = (index / output_count, index % output_count);
        let position = (output * height * width + tap) * channel_count + output / multiplier;
        matrix[position * size..][..size].copy_from_slice(weight);
    }
    let shape = [output_count, height, width, channel_count].map(|size| size as i64);
    let ty = op.operand(1).ty().with_shape(&shape);
    let mut new = NewOp { kind: OpKind::Conv2d, ..op.to_new_op() };
    new.operands[1] = insert_bytes(rewriter, ty, &matrix);
    Some(rewriter.insert(new))
}

/// Equal convolutions of consecutive channels.
struct Groups {
    /// The convolution of the first group.
    convolution: NewOp,
    image: ValueId,
    first_channel: i64,
    /// The shape of the weights of one group.
    shape: [i64; 4],
    /// The bytes of the weights, and of the bias of each output channel, of all groups.
    weights: Vec<u8>,
    biases: Vec<u8>,
}

impl Groups {
    /// Returns `None` unless `concat` joins groups that are narrow enough to be merged.
    fn read(concat: Op<'_>) -> Option<Self> {
        (concat.operand_count() > 1 && concat.axis() == 3).then_some(())?;
        let first = concat.operand(0).produced_by(OpKind::Conv2d)?;
        let image = first.operand(0).produced_by(OpKind::Slice)?.operand(0);
        let shape @ [outputs, _, width, inputs] = first.operand(1).shape()?.try_into().ok()?;
        // In floats, zero weights between groups would turn an infinity in one into NaN in the others.
        let is_narrow = match [0, 1].map(|index| first.operand(index).element()) {
            [Type::I8, Type::I8] => inputs == 1 || 2 * outputs <= LANES as i64,
            [Type::F32, Type::F32] if inputs > 1 => {
                inputs == outputs
                    && [first.operand(2), first.result(0)]
                        .iter()
                        .all(|value| value.element() == Type::F32)
                    && has_grouped_kernel(first, [width, inputs].map(|size| size as usize))
            }
            [Type::F32 | Type::F16 | Type::BF16, _] => inputs == 1,
            _ => false,
        };
        let weight_count =
            get_spec(first.operand(1)).count().checked_mul(concat.operand_count())?;
        (is_narrow && (1..=MAX_LIST_LENGTH / LANES).contains(&weight_count)).then_some(())?;
        first.operand(4).constant()?;
        let get_start = |op: Op<'_>| op.operand(0).producer()?.operand(1).constant_ints();
        let first_channel = *get_start(first)?.get(3)?;
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for (part, index) in concat.operands().zip(0..) {
            let op = part.produced_by(OpKind::Conv2d).filter(|_| part.use_count() == 1)?;
            let slice = op.operand(0).produced_by(OpKind::Slice)?;
            let is_next_group = slice.operand(0) == image
                && get_start(op)?[..] == [0, 0, 0, first_channel + index * inputs]
                && slice.result(0).shape()?[..3] == image.shape()?[..3]
                && op.attrs() == first.attrs()
                && op.operand(1).ty() == first.operand(1).ty()
                && op.operand(2).element() == first.operand(2).element()
                && op.operands().skip(3).eq(first.operands().skip(3));
            is_next_group.then_some(())?;
            weights.extend(read_constant_view(op.operand(1))?);
            biases.extend(
                read_constant_view(op.operand(2))?
                    .repeat((outputs / op.operand(2).dim(0)) as usize),
            );
        }
        let (convolution, image) = (first.to_new_op(), image.id());
        Some(Self { convolution, image, first_channel, shape, weights, biases })
    }

    /// Inserts the operands of a `conv2d` for `count` groups from `first` on, and returns that op. Its `weights`
    /// have `inputs` input channels.
    fn create_convolution(
        &self,
        rewriter: &mut Rewriter<'_>,
        [first, count]: [i64; 2],
        (weights, inputs): (&[u8], i64),
    ) -> NewOp {
        let ([outputs, height, width, group_inputs], mut new) =
            (self.shape, self.convolution.clone());
        let set_channels =
            |ty: Type, count| ty.with_shape(&[ty.dim(0), ty.dim(1), ty.dim(2), count]);
        let slice_type = set_channels(rewriter.ty(self.image), count * group_inputs);
        let start = [0, 0, 0, self.first_channel + first * group_inputs];
        new.operands[0] = match slice_type == rewriter.ty(self.image) {
            true => self.image,
            false => rewriter.slice(
                self.image,
                &start,
                slice_type.shape().unwrap_or_default(),
                slice_type,
            ),
        };
        let bias_bytes =
            outputs as usize * get_spec(rewriter.value(new.operands[2])).element.size();
        let biases = &self.biases[first as usize * bias_bytes..][..count as usize * bias_bytes];
        let shape = [count * outputs, height, width, inputs];
        for (index, shape, bytes) in [(1, &shape[..], weights), (2, &shape[..1], biases)] {
            let ty = rewriter.ty(new.operands[index]).with_shape(shape);
            new.operands[index] = insert_bytes(rewriter, ty, bytes);
        }
        new.results[0] = set_channels(new.results[0], count * outputs);
        new
    }

    /// Inserts one depthwise convolution for `count` groups of one input channel.
    fn insert_depthwise(&self, rewriter: &mut Rewriter<'_>, count: i64) -> ValueId {
        let [outputs, height, width, _] = self.shape;
        let mut new = self.create_convolution(rewriter, [0, count], (&self.weights, 1));
        let groups = rewriter.reshape(new.operands[1], &[count, outputs, height, width]);
        new.operands[1] = rewriter.transpose(groups, &[2, 3, 0, 1]);
        rewriter.insert(NewOp { kind: OpKind::DepthwiseConv2d, ..new })
    }

    /// Inserts a depthwise convolution with the products of each input channel and each output channel of its
    /// group, and their sums. Fusion makes one step of those.
    fn insert_group_sums(&self, rewriter: &mut Rewriter<'_>, count: i64) -> ValueId {
        let [size, height, width, _] = self.shape;
        let mut new = self.create_convolution(rewriter, [0, count], (&self.weights, size));
        let (ty, bias) =
            (new.results[0], rewriter.reshape(new.operands[2], &[1, 1, 1, count * size]));
        let weights = rewriter.reshape(new.operands[1], &[count, size, height, width, size]);
        let weights = rewriter.transpose(weights, &[2, 3, 0, 4, 1]);
        new.operands[1] = rewriter.reshape(weights, &[height, width, count * size, size]);
        new.operands[2] = rewriter.scalar(1, Type::F32, 0);
        let shape = [ty.dim(0), ty.dim(1), ty.dim(2), count * size];
        new.results[0] = ty.with_shape(&[shape[0], shape[1], shape[2], shape[3] * size]);
        let products = rewriter.insert(NewOp { kind: OpKind::DepthwiseConv2d, ..new });
        let sum_count = shape[..3].iter().product::<i64>() * count;
        let groups = rewriter.reshape(products, &[sum_count, size, size]);
        let sum = NewOp::new(OpKind::ReduceSum).operands([groups]).attr(Name::Axis, Attr::i32(1));
        let sums = rewriter.insert(sum.result(ty.with_shape(&[sum_count, 1, size])));
        let sums = rewriter.reshape(sums, &shape);
        rewriter.insert_same_type(OpKind::Add, &[sums, bias])
    }

    /// Inserts an `i8` convolution for each vector of outputs. Weights between groups are the zero point.
    fn insert_block_diagonal(&self, rewriter: &mut Rewriter<'_>, group_count: i64) -> ValueId {
        let [outputs, height, width, inputs] = self.shape.map(|size| size as usize);
        let zero_point = rewriter.value(self.convolution.operands[4]).constant();
        let zero_point = zero_point.and_then(DenseElements::uniform_bits).unwrap_or_default() as u8;
        let (max_count, group_rows) = (LANES / outputs, outputs * height * width);
        let insert_block = |(weights, first): (&[u8], i64)| {
            let count = max_count.min((group_count - first) as usize);
            let mut block = vec![zero_point; weights.len() * count];
            let rows = block.chunks_mut(count * inputs).zip(weights.chunks(inputs));
            for (index, (row, weights)) in rows.enumerate() {
                row[index / group_rows * inputs..][..inputs].copy_from_slice(weights);
            }
            let block = (&block[..], (count * inputs) as i64);
            let new = self.create_convolution(rewriter, [first, count as i64], block);
            rewriter.insert(new)
        };
        let blocks =
            self.weights.chunks(max_count * group_rows * inputs).zip((0..).step_by(max_count));
        match blocks.map(insert_block).collect_vec()[..] {
            [result] => result,
            ref parts => rewriter.concat(parts, 3),
        }
    }
}

fn merge_groups(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let (groups, count) = (Groups::read(rewriter.op(id))?, rewriter.op(id).operand_count() as i64);
    Some(match groups.shape {
        [.., 1] => groups.insert_depthwise(rewriter, count),
        _ if rewriter.ty(groups.image).element() == Type::F32 => {
            groups.insert_group_sums(rewriter, count)
        }
        _ => groups.insert_block_diagonal(rewriter, count),
    })
}
