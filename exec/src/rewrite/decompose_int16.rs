//! Decomposes `i16` ops, as in TFLite's 16x8 models, into ops that have optimized kernels. A convolution
//! whose sums fit `i32` gets a result of that type. Any other, and a matmul, is computed separately on the high
//! and the low bytes.

use super::bytes::{combine_bytes, extract_high_byte, split_into_halves};
use super::constants::{is_constant_view, is_zero_operand, read_constant_view};
use super::replace::replace_ops;
use crate::target::Target;
use tosa_dialect::{Attrs, Module, Name, NewOp, Op, OpId, OpKind, ResizeMode, Type, ValueId};
use tosa_passes::Rewriter;
use tosa_runtime::simd::vector::LANES;

/// The maximum number of 8-bit products whose sum fits `i32`.
const MAX_REDUCTION_LENGTH: i64 = i32::MAX as i64 / (255 * 255);

/// The maximum number of products of an `i16` and a `u8` whose sum fits `i32`.
const MAX_INT16_REDUCTION_LENGTH: i64 = i32::MAX as i64 / (32768 * 255);

pub(super) fn decompose_int16(module: &mut Module, function: OpId, target: &Target) {
    let has_int16_input =
        |op: Op<'_>| op.operands().next().is_some_and(|input| input.ty().element() == Type::I16);
    let has_int16_kernel = |op: Op<'_>| match op.kind() {
        OpKind::Conv2d | OpKind::Conv3d | OpKind::TransposeConv2d => {
            target.prefers_int16_products()
        }
        // Only the int8 kernels merge pixels with few channels.
        OpKind::DepthwiseConv2d => !target.is_scalar && op.result(0).dim(3) >= LANES as i64 / 2,
        _ => false,
    };
    replace_ops(module, function, |op| has_int16_input(op) && has_int16_kernel(op), narrow_result);
    replace_ops(module, function, has_int16_input, |rewriter, id| match rewriter.op(id).kind() {
        OpKind::Conv2d | OpKind::Conv3d | OpKind::DepthwiseConv2d | OpKind::TransposeConv2d => {
            decompose_convolution(rewriter, id)
        }
        OpKind::MatMul => decompose_matmul(rewriter, id),
        OpKind::Resize => decompose_resize(rewriter, id),
        _ => None,
    });
}

/// Returns the number of products in each sum of a convolution, if it has the standard 16x8 form.
fn count_products(op: Op<'_>) -> Option<i64> {
    let channels = *op.result(0).shape()?.last()?;
    let products = op.operand(1).shape()?.iter().product::<i64>().checked_div(channels)?;
    let types = [op.operand(1), op.result(0)].map(|value| value.element());
    (types == [Type::I8, Type::I48] && is_zero_operand(op, 3)).then_some(products)
}

/// Returns true if, for any input, each sum of `products` terms and its bias fits `i32`.
fn has_i32_sums(op: Op<'_>, products: i64) -> Option<bool> {
    let max_bias =
        op.operand(2).constant()?.to_ints()?.iter().map(|bias| bias.saturating_abs()).max()?;
    let max_weight_sum = (i64::from(i32::MAX) - max_bias).div_euclid(32768);
    let zero_point = op.operand(4).constant()?.splat_int()?;
    if products * (128 + zero_point.abs()) <= max_weight_sum {
        return Some(true);
    }
    // The weights of a depthwise convolution are not ordered by output channel.
    (op.kind() != OpKind::DepthwiseConv2d && products > 0).then_some(())?;
    let get_magnitude = |&byte: &u8| (i64::from(byte as i8) - zero_point).abs();
    let fits = |weights: &[u8]| weights.iter().map(get_magnitude).sum::<i64>() <= max_weight_sum;
    Some(read_constant_view(op.operand(1))?.chunks(products as usize).all(fits))
}

/// Gives a convolution an `i32` result, for the kernels that multiply `i16` inputs. A GEMM takes pairs of channels.
fn narrow_result(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (mut new, shape) = (op.to_new_op(), op.operand(0).shape()?);
    let rank = shape.len();
    let needs_padding = op.kind() != OpKind::DepthwiseConv2d && shape.last()? % 2 == 1;
    // A padded view of weights would not be a constant.
    let is_supported = match needs_padding {
        true => op.operand(1).constant().is_some(),
        false => is_constant_view(op.operand(1)),
    };
    (is_supported && has_i32_sums(op, count_products(op)?)?).then_some(())?;
    if needs_padding {
        let padding = [vec![0; 2 * rank - 1], vec![1]].concat();
        for (operand, element) in new.operands.iter_mut().zip([Type::I16, Type::I8]) {
            *operand = rewriter.pad(*operand, &padding, |rewriter| rewriter.scalar(1, element, 0));
        }
    }
    new.operands[2] = rewriter.cast(new.operands[2], Type::I32);
    new.results[0] = new.results[0].with_element(Type::I32);
    let sums = rewriter.insert(new);
    Some(rewriter.cast(sums, Type::I48))
}

fn decompose_convolution(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let ([input, weights, bias, _, zero_point], accumulators) =
        (std::array::from_fn(|index| op.operand(index).id()), op.result(0).ty());
    let products = count_products(op).filter(|&products| products <= MAX_REDUCTION_LENGTH)?;
    let fits_i32 = has_i32_sums(op, products) == Some(true);
    let (kind, attrs) = (op.kind(), op.attrs().clone());

    let narrow_bias =
        if fits_i32 { rewriter.cast(bias, Type::I32) } else { rewriter.scalar(1, Type::I32, 0) };
    let halves =
        convolve_bytes(rewriter, id, kind, &attrs, [input, weights, narrow_bias, zero_point]);
    let sum = if fits_i32 {
        combine_bytes(rewriter, halves, Type::I32)
    } else {
        let shape = [vec![1; accumulators.rank()? - 1], vec![rewriter.value(bias).dim(0)]].concat();
        let bias = rewriter.cast(bias, Type::I64);
        let bias = rewriter.reshape(bias, &shape);
        let sum = combine_bytes(rewriter, halves, Type::I64);
        rewriter.insert_same_type(OpKind::Add, &[sum, bias])
    };
    Some(rewriter.cast(sum, Type::I48))
}

/// Splits the second operand into two bytes, and unless the sums are short the first one too.
fn decompose_matmul(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let ([a, b], accumulators) = ([0, 1].map(|index| op.operand(index).id()), op.result(0).ty());
    let types = [op.operand(1).ty(), accumulators].map(Type::element);
    if types != [Type::I16, Type::I48]
        || !is_zero_operand(op, 2)
        || !is_zero_operand(op, 3)
        || op.operand(0).dim(2) > MAX_REDUCTION_LENGTH
    {
        return None;
    }
    let (depth, mut product) = (op.operand(0).dim(2), op.to_new_op());
    if depth <= MAX_INT16_REDUCTION_LENGTH {
        // The kernel multiplies pairs.
        let paddings = [[0, 0, 0, 0, 0, 1], [0, 0, 0, 1, 0, 0]];
        for (operand, padding) in
            product.operands.iter_mut().zip(paddings).filter(|_| depth % 2 == 1)
        {
            *operand =
                rewriter.pad(*operand, &padding, |rewriter| rewriter.scalar(1, Type::I16, 0));
        }
        product.results[0] = accumulators.with_element(Type::I32);
        let sum = apply_to_bytes(rewriter, product, 1);
        return Some(rewriter.cast(sum, Type::I48));
    }
    let [a, b] = [a, b].map(|operand| split_bytes(rewriter, operand));
    let rows = a.map(|[a, a_zero]| {
        let product =
            |[b, b_zero]: [ValueId; 2]| NewOp::new(OpKind::MatMul).operands([a, b, a_zero, b_zero]);
        let products = b.map(|half| {
            rewriter.insert(product(half).result(accumulators.with_element(Type::I32)))
        });
        combine_bytes(rewriter, products, Type::I64)
    });
    let sum = combine_bytes(rewriter, rows, Type::I64);
    Some(rewriter.cast(sum, Type::I48))
}

/// Interpolates in `i32`: the whole values if the weights are small enough, and else each byte.
fn decompose_resize(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    let op = rewriter.op(id);
    let (scale, mut new) = (op.operand(1).constant_ints()?, op.to_new_op());
    let total_weight =
        scale[0].checked_mul(scale[2]).filter(|weight| (1..=1 << 23).contains(weight))?;
    (op.resize_mode() == ResizeMode::Bilinear && op.result(0).element() == Type::I48)
        .then_some(())?;
    new.results[0] = new.results[0].with_element(Type::I32);
    let sum = match total_weight <= 1 << 16 {
        true => rewriter.insert(new),
        false => apply_to_bytes(rewriter, new, 0),
    };
    Some(rewriter.cast(sum, Type::I48))
}

/// Applies the linear op `new` to the high and the low bytes of its `i16` operand at `index`, and combines the
/// results in `i64`.
fn apply_to_bytes(rewriter: &mut Rewriter<'_>, mut new: NewOp, index: usize) -> ValueId {
    let wide = rewriter.cast(new.operands[index], Type::I32);
    let halves = split_into_halves(rewriter, wide).map(|half| {
        new.operands[index] = rewriter.cast(half, Type::I16);
        rewriter.insert(new.clone())
    });
    combine_bytes(rewriter, halves, Type::I64)
}

/// The convolutions of the input's high bytes, and of its low ones with the bias.
fn convolve_bytes(
    rewriter: &mut Rewriter<'_>,
    id: OpId,
    kind: OpKind,
    attrs: &Attrs,
    [input, weights, bias, zero_point]: [ValueId; 4],
) -> [ValueId; 2] {
    let accumulators = rewriter.op(id).result(0).ty().with_element(Type::I32);
    let [high, low] = split_bytes(rewriter, input);
    [(high, rewriter.scalar(1, Type::I32, 0)), (low, bias)].map(|([half, zero], bias)| {
        let layer = NewOp::new(kind).attrs(attrs.clone()).attr(Name::AccType, Type::I32);
        rewriter
            .insert(layer.operands([half, weights, bias, zero, zero_point]).result(accumulators))
    })
}

/// The high and the low bytes as `i8`, each with its zero point.
fn split_bytes(rewriter: &mut Rewriter<'_>, value: ValueId) -> [[ValueId; 2]; 2] {
    let wide = rewriter.cast(value, Type::I32);
    let high = extract_high_byte(rewriter, wide);
    let sign = rewriter.scalar(rewriter.value(wide).rank().unwrap_or_default(), Type::I32, 128);
    let low = rewriter.insert_same_type(OpKind::BitwiseXor, &[wide, sign]);
    [(high, 0), (low, -128)]
        .map(|(half, zero)| [rewriter.cast(half, Type::I8), rewriter.scalar(1, Type::I8, zero)])
}
