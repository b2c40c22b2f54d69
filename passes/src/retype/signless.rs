//! `--tosa-convert-integer-type-to-signless`: `ui8` and `si8` become `i8`, with the same bits.
//!
//! A signless integer is interpreted as signed, so an op whose result depends on the sign is
//! computed in a wider type that holds every unsigned value.

use std::convert::Infallible;

use tosa_dialect::{Attr, Diagnostic, Module, Name, Op, OpId, OpKind, Traits, Type, ValueId};

use super::{iter_defined_values, retype_attrs, retype_signature, retype_values};
use crate::manager::{Anchor, PassDef, PassResult};
use crate::rewrite::Rewriter;

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-convert-integer-type-to-signless",
    display_name: "TosaConvertIntegerTypeToSignless",
    summary: "Give signed and unsigned integers signless types",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _| convert_to_signless(module, function),
};

/// Makes every integer type of `function` signless, including its signature, and preserves the bits
/// of every result. If that is impossible for an op, it is reported and the module is unchanged.
pub fn convert_to_signless(module: &mut Module, function: OpId) -> PassResult {
    let (mut sign_dependent_ops, mut errors) = (Vec::new(), Vec::new());
    for op in module.op(function).walk() {
        match depends_on_sign(op) {
            Ok(depends) => sign_dependent_ops.extend(depends.then(|| op.id())),
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Err(errors.into());
    }
    for op in sign_dependent_ops {
        let result = compute_in_wider_type(&mut Rewriter::before(module, op), op);
        module.replace_op(op, &[result]);
    }

    let ops: Vec<_> =
        module.op(function).walk().filter(|&op| has_signedness(op)).map(Op::id).collect();
    for id in ops {
        let op = module.op(id);
        let Ok(mut attrs) = retype_attrs(op, |attr| Ok::<_, Infallible>(to_signless_attr(attr)));
        if op.kind() == OpKind::Rescale {
            let sides =
                [(Name::InputUnsigned, op.operand(0)), (Name::OutputUnsigned, op.result(0))];
            for (flag, _) in sides.into_iter().filter(|side| unsigned_width(side.1.ty()).is_some())
            {
                attrs = attrs.with(flag, true);
            }
        }
        module.set_attrs(id, attrs);
    }
    for op in module.op(function).walk().map(Op::id).collect::<Vec<_>>() {
        retype_values(module, op, to_signless);
    }
    retype_signature(module, function, to_signless);
    Ok(())
}

fn to_signless(ty: Type) -> Type {
    match ty.element() {
        Type::Int(int) if ty.element() != Type::int(int.width) => {
            ty.with_element(Type::int(int.width))
        }
        _ => ty,
    }
}

fn to_signless_attr(attr: &Attr) -> Attr {
    match attr {
        &Attr::Int(value, ty) => Attr::int(value, to_signless(ty)),
        Attr::Dense(dense) => dense.with_type(to_signless(dense.ty())).into(),
        _ => attr.clone(),
    }
}

fn has_signedness(op: Op<'_>) -> bool {
    op.operands().chain(iter_defined_values(op)).any(|value| to_signless(value.ty()) != value.ty())
}

fn unsigned_width(ty: Type) -> Option<u32> {
    match ty.element() {
        Type::Int(int) if int.is_unsigned() => Some(int.width),
        _ => None,
    }
}

/// Returns true if `op` would produce different bits with its unsigned values read as signed. Fails
/// if it would and cannot be computed in a wider type.
fn depends_on_sign(op: Op<'_>) -> Result<bool, Diagnostic> {
    use OpKind::*;
    if matches!(
        op.kind(),
        VariableRead | VariableWrite | GlobalLoad | GlobalLoadConst | GlobalStore
    ) && has_signedness(op)
    {
        return Err(op.error("uses a variable, whose type this pass cannot change"));
    }
    let widths = op.operands().chain(op.results()).filter_map(|value| unsigned_width(value.ty()));
    let Some(width) = widths.max() else { return Ok(false) };
    match op.kind() {
        Add | BitwiseAnd | BitwiseNot | BitwiseOr | BitwiseXor | Clz | Concat | CondIf | Const
        | Custom | Dim | Equal | Gather | LogicalLeftShift | LogicalRightShift | Pad | Rescale
        | Scatter | Select | Sub | WhileLoop | Yield => Ok(false),
        kind if !kind.is_tosa() || op.has_traits(Traits::DATA_MOVEMENT) => Ok(false),
        Cast if is_bitwise_cast(op.operand(0).element(), op.result(0).element()) => Ok(false),
        Abs | ArgMax | ArithmeticRightShift | Cast | Clamp | Greater | GreaterEqual | IntDiv
        | MaxPool2d | Maximum | Minimum | Mul | ReduceMax | ReduceMin | ReduceProduct
        | ReduceSum
            if width <= 32 =>
        {
            Ok(true)
        }
        _ => Err(op.error("would produce different results if its unsigned values were signless")),
    }
}

/// Returns true if the cast only truncates, or extends a signed value.
fn is_bitwise_cast(from: Type, to: Type) -> bool {
    from.is_int()
        && to.is_int()
        && (unsigned_width(from).is_none() || to.bit_width() <= from.bit_width())
}

/// The signed type that holds every unsigned value of `width` bits.
fn get_wider_type(width: u32) -> Type {
    if width < 32 { Type::I32 } else { Type::I64 }
}

fn compute_in_wider_type(rewriter: &mut Rewriter<'_>, id: OpId) -> ValueId {
    let op = rewriter.op(id);
    let (mut new, result) = (op.to_new_op(), op.result(0).ty());
    let Ok(attrs) = retype_attrs(op, |attr| {
        Ok::<_, Infallible>(match *attr {
            Attr::Int(value, ty) => Attr::int(value, unsigned_width(ty).map_or(ty, get_wider_type)),
            _ => attr.clone(),
        })
    });
    let from_float = op.operand(0).element().is_float();
    for operand in &mut new.operands {
        if let Some(width) = unsigned_width(rewriter.ty(*operand)) {
            let extended = rewriter.cast(*operand, get_wider_type(width));
            *operand = apply_with_scalar(rewriter, OpKind::BitwiseAnd, extended, (1 << width) - 1);
        }
    }
    let Some(width) = unsigned_width(result) else { return rewriter.insert(new.attrs(attrs)) };
    new.results[0] = result.with_element(get_wider_type(width));
    let mut wide = rewriter.insert(new.attrs(attrs));
    if from_float {
        wide = apply_with_scalar(rewriter, OpKind::Maximum, wide, 0);
        wide = apply_with_scalar(rewriter, OpKind::Minimum, wide, (1 << width) - 1);
    }
    rewriter.cast(wide, result.element())
}

fn apply_with_scalar(
    rewriter: &mut Rewriter<'_>,
    kind: OpKind,
    value: ValueId,
    number: i64,
) -> ValueId {
    let ty = rewriter.ty(value);
    let number = rewriter.scalar(ty.rank().unwrap_or(0), ty.element(), number);
    rewriter.insert_simple(kind, &[value, number], ty)
}
