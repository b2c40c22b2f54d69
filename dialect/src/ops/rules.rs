//! Checks and shape arithmetic that several op families share.

use std::fmt;

use crate::limits::MAX_SHAPE_LENGTH;
pub(crate) use crate::types::{shapes_are_compatible, sizes_are_compatible};
use crate::{BLOCK_SIZE, DYNAMIC, Diagnostic, Dims, Name, Op, Type, Value};

/// The result of a check.
pub(crate) type CheckResult = Result<(), Diagnostic>;

/// Returns an error at an op, or at its operand `op[index]`, unless a condition holds.
macro_rules! ensure {
    ($op:ident[$operand:expr], $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($op.operand_error($operand, format_args!($($message)+)));
        }
    };
    ($op:ident, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($op.error(format_args!($($message)+)));
        }
    };
}
pub(crate) use ensure;

/// Displays a shape as `[2, ?, 3]`.
pub(crate) struct DisplayShape<'a>(pub &'a [i64]);

impl fmt::Display for DisplayShape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |&size| if size == DYNAMIC { "?".into() } else { i64::to_string(&size) };
        write!(f, "[{}]", self.0.iter().map(show).collect::<Vec<String>>().join(", "))
    }
}

/// Returns the name of operand `index` in the op's definition.
pub(crate) fn get_operand_name(op: Op<'_>, index: usize) -> &'static str {
    let operand_defs = op.def().operands;
    operand_defs[index.min(operand_defs.len() - 1)].name
}

/// Returns `size` if it is static, and otherwise `fallback`.
pub(crate) fn static_size_or(size: i64, fallback: i64) -> i64 {
    if size == DYNAMIC { fallback } else { size }
}

/// Returns a static size as `i128`, so that arithmetic on it cannot overflow.
pub(crate) fn to_static_size(size: i64) -> Option<i128> {
    (size != DYNAMIC).then_some(size.into())
}

/// Converts a computed size back. One that is not a positive `i64` becomes [`DYNAMIC`].
pub(crate) fn to_size(size: Option<i128>) -> i64 {
    size.and_then(|size| i64::try_from(size).ok()).filter(|&size| size > 0).unwrap_or(DYNAMIC)
}

/// The number of sizes in a `!tosa.shape` value.
pub(crate) fn get_shape_length(value: Value<'_>) -> usize {
    if let Type::Shape(length) = value.ty() { length as usize } else { 0 }
}

/// The sizes of a constant `!tosa.shape` value.
pub(crate) fn get_constant_shape(value: Value<'_>) -> Option<Dims> {
    let (values, length) = (value.constant()?, get_shape_length(value));
    let is_valid =
        (length..=length.max(1)).contains(&values.element_count()) && length <= MAX_SHAPE_LENGTH;
    is_valid.then(|| values.to_ints())?
}

/// The shape of the first operand.
pub(crate) fn get_input_shape(op: Op<'_>) -> Option<Dims> {
    op.operand(0).shape().map(Dims::from_slice)
}

/// Returns the broadcast shape of the first `count` operands, aligned at their last axes. Unranked
/// operands are ignored. The error is the index of the incompatible operand.
pub(crate) fn broadcast_operands(op: Op<'_>, count: usize) -> Result<Dims, usize> {
    let mut result = Dims::new();
    for (index, operand) in op.operands().take(count).enumerate() {
        let shape = operand.shape().unwrap_or_default();
        let extra = shape.len().saturating_sub(result.len());
        result.insert_from_slice(0, &shape[..extra]);
        for (size, &other) in result.iter_mut().rev().zip(shape[extra..].iter().rev()) {
            match (*size, other) {
                (_, 1) => {}
                (1 | DYNAMIC, _) => *size = other,
                _ if sizes_are_compatible(*size, other) => {}
                _ => return Err(index),
            }
        }
    }
    Ok(result)
}

/// Checks that operand `index` and the result have the same element type.
pub(crate) fn check_same_element(op: Op<'_>, index: usize) -> CheckResult {
    let (operand, result) = (op.operand(index).element(), op.result(0).element());
    ensure!(
        op[index],
        operand == result,
        "'{}' has elements of type {operand}, but the result has {result}",
        get_operand_name(op, index)
    );
    Ok(())
}

/// As [`check_same_element`], but a per-channel quantized type matches any type with the same
/// storage, since moving elements changes its scales.
pub(crate) fn check_preserves_element(op: Op<'_>, index: usize) -> CheckResult {
    let elements = [op.operand(index), op.result(0)].map(Value::element);
    let is_opaque = |element: &Type| matches!(element, Type::Opaque(_));
    let is_per_channel =
        |element: &Type| element.as_quant().is_some_and(|quant| quant.axis.is_some());
    if elements.iter().any(|element| is_opaque(&element.storage())) {
        Ok(())
    } else if elements.iter().any(|element| is_opaque(element) || is_per_channel(element)) {
        check_same_storage(op, index)
    } else {
        check_same_element(op, index)
    }
}

/// Checks that the storage types of operand `index` and the result differ at most in signedness.
pub(crate) fn check_same_storage(op: Op<'_>, index: usize) -> CheckResult {
    let (from, to) = (op.operand(index).storage(), op.result(0).storage());
    let differ_in_sign = from.is_int() && to.is_int() && from.bit_width() == to.bit_width();
    ensure!(
        op[index],
        from == to || differ_in_sign,
        "cannot turn elements of type {from} into {to}"
    );
    Ok(())
}

/// Checks that operand `index` and the result have compatible shapes.
pub(crate) fn check_same_shape(op: Op<'_>, index: usize) -> CheckResult {
    let (operand, result) = (op.operand(index).ty(), op.result(0).ty());
    ensure!(
        op[index],
        operand.shape_is_compatible(result),
        "'{}' is a {operand}, so the result must have that shape, and cannot be a {result}",
        get_operand_name(op, index)
    );
    Ok(())
}

/// Checks that operand `index` and the result have the same rank, if both are ranked.
pub(crate) fn check_same_rank(op: Op<'_>, index: usize) -> CheckResult {
    if let Some((operand, result)) = op.operand(index).rank().zip(op.result(0).rank()) {
        ensure!(
            op[index],
            operand == result,
            "'{}' has rank {operand}, but the result has rank {result}",
            get_operand_name(op, index)
        );
    }
    Ok(())
}

/// Checks that result `index` is compatible with the shape `expected`.
pub(crate) fn check_result_shape(op: Op<'_>, index: usize, expected: &[i64]) -> CheckResult {
    let result = op.result(index).ty();
    ensure!(
        op,
        result.shape().is_none_or(|shape| shapes_are_compatible(shape, expected)),
        "gives a result of shape {}, which cannot be a {result}",
        DisplayShape(expected)
    );
    Ok(())
}

/// Checks that all `dimensions`, each a value and an axis, have compatible sizes. Returns that
/// size.
pub(crate) fn unify_sizes(
    op: Op<'_>,
    description: &str,
    dimensions: &[(Value<'_>, usize)],
) -> Result<i64, Diagnostic> {
    dimensions.iter().try_fold(DYNAMIC, |size, &(value, axis)| {
        let other = value.dim(axis);
        if sizes_are_compatible(size, other) {
            return Ok(static_size_or(size, other));
        }
        let message = format!(
            "has {size} as its {description}, but axis {axis} of {} is {other}",
            value.ty()
        );
        Err(match op.operands().position(|operand| operand == value) {
            Some(index) => op.operand_error(index, message),
            None => op.error(message),
        })
    })
}

/// Checks that the `axis` attribute is less than the rank of `value`.
pub(crate) fn check_axis_in_range(op: Op<'_>, value: Value<'_>) -> CheckResult {
    ensure!(
        op,
        value.rank().is_none_or(|rank| op.axis() < rank),
        "'axis' is {}, which is not an axis of {}",
        op.int_attr(Name::Axis),
        value.ty()
    );
    Ok(())
}

/// Checks that the `axis` attribute is a valid axis of the operand and of the result.
pub(crate) fn check_axis(op: Op<'_>) -> CheckResult {
    ensure!(
        op,
        op.int_attr(Name::Axis) >= 0,
        "'axis' is {}, but cannot be negative",
        op.int_attr(Name::Axis)
    );
    check_axis_in_range(op, op.operand(0))?;
    check_same_rank(op, 0)?;
    check_axis_in_range(op, op.result(0))
}

/// Checks that operand `index` is a valid zero point for `tensor`: it has the same storage type,
/// or `f32` if `tensor` is block-scaled, and is 0 unless that is an 8-bit integer.
pub(crate) fn check_zero_point(op: Op<'_>, index: usize, tensor: Value<'_>) -> CheckResult {
    let found = op.operand(index).storage();
    let expected = if tensor.ty().is_block_scaled() { Type::F32 } else { tensor.storage() };
    let name = || get_operand_name(op, index);
    ensure!(
        op[index],
        found == expected,
        "'{}' has type {found}, but must have {expected}",
        name()
    );
    if matches!(found, Type::Int(int) if int.width == 8) {
        return Ok(());
    }
    ensure!(op[index], may_be_zero(op.operand(index)), "'{}' must be 0 for {found}", name());
    Ok(())
}

/// Checks that the last axis of `ty` is a multiple of [`BLOCK_SIZE`].
pub(crate) fn check_whole_blocks(op: Op<'_>, ty: Type) -> CheckResult {
    let last = ty.shape().and_then(<[i64]>::last).copied().unwrap_or(DYNAMIC);
    ensure!(
        op,
        last == DYNAMIC || last % BLOCK_SIZE == 0,
        "needs rows of whole blocks of {BLOCK_SIZE}, not of {last} elements"
    );
    Ok(())
}

/// Returns false only if `value` is a nonzero constant splat.
pub(crate) fn may_be_zero(value: Value<'_>) -> bool {
    value.constant().is_none_or(|values| {
        values.splat_int().is_none_or(|int| int == 0)
            && values.splat_float().is_none_or(|float| float == 0.0)
    })
}

/// Checks that the `acc_type` attribute is one of `allowed`.
pub(crate) fn check_acc_type(op: Op<'_>, allowed: &[Type]) -> CheckResult {
    let found = op.type_attr(Name::AccType);
    ensure!(
        op,
        allowed.contains(&found),
        "'acc_type' is {found}, but {} accumulates in {}",
        op.operand(0).storage(),
        allowed.iter().map(Type::to_string).collect::<Vec<_>>().join(" or ")
    );
    Ok(())
}

/// Returns the attribute `name`, whose length `N` the verifier has checked.
pub(crate) fn get_int_array<const N: usize>(op: Op<'_>, name: Name) -> [i64; N] {
    std::array::from_fn(|index| op.ints_attr(name)[index])
}

/// Returns a shape of `rank` dynamic sizes.
pub(crate) fn create_dynamic_shape(rank: usize) -> Dims {
    Dims::from_elem(DYNAMIC, rank)
}

/// Checks that `values` have exactly the types `types`. The error message calls the values
/// `description`, and the source of the types `owner`.
pub(crate) fn check_types_match<'m>(
    op: Op<'m>,
    description: &str,
    values: impl ExactSizeIterator<Item = Value<'m>>,
    owner: &str,
    types: &[Type],
) -> CheckResult {
    ensure!(
        op,
        values.len() == types.len(),
        "has {} {description}, but {owner} lists {}",
        values.len(),
        types.len()
    );
    match values.zip(types).enumerate().find(|(_, (value, ty))| value.ty() != **ty) {
        None => Ok(()),
        Some((index, (value, ty))) => {
            let message =
                format!("has {} among its {description} where {owner} has {ty}", value.ty());
            let is_operand = op.operands().nth(index) == Some(value);
            Err(if is_operand { op.operand_error(index, message) } else { op.error(message) })
        }
    }
}
