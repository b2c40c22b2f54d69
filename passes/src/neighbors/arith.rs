//! Converts the `arith` ops on tensors that TOSA ops compute exactly.

use tosa_dialect::ops::Directive;
use tosa_dialect::{Attr, Name, NanMode, NewOp, Op, OpId, OpKind, Type, ValueId};

use crate::rewrite::Rewriter;

pub(super) fn convert_op(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    use OpKind::*;
    let op = rewriter.op(id);
    let (source, element, ty) = (op.kind(), op.operand(0).element(), op.result(0).ty());
    if matches!(source, ArithCmpF | ArithCmpI) {
        return convert_comparison(rewriter, id);
    }
    let kind = match source {
        ArithSelect => Select,
        ArithAndI if element == Type::I1 => LogicalAnd,
        ArithOrI if element == Type::I1 => LogicalOr,
        ArithXOrI if element == Type::I1 => LogicalXor,
        ArithExtUI | ArithUIToFP if element == Type::I1 => Cast,
        // To `arith`, an `i1` is a signed integer, and to TOSA a truth value.
        _ if element == Type::I1 || ty.element() == Type::I1 => return None,
        ArithAddF | ArithAddI => Add,
        ArithSubF | ArithSubI => Sub,
        ArithMulF | ArithMulI => Mul,
        ArithNegF => Negate,
        ArithDivSI => IntDiv,
        ArithMaximumF | ArithMaxNumF | ArithMaxSI => Maximum,
        ArithMinimumF | ArithMinNumF | ArithMinSI => Minimum,
        ArithAndI => BitwiseAnd,
        ArithOrI => BitwiseOr,
        ArithXOrI => BitwiseXor,
        ArithShLI => LogicalLeftShift,
        ArithShRUI => LogicalRightShift,
        ArithShRSI => ArithmeticRightShift,
        ArithExtF | ArithExtSI | ArithTruncI | ArithSIToFP => Cast,
        ArithTruncF if op.attr(Name::TruncationRounding).and_then(Attr::as_int) <= Some(0) => Cast,
        _ => return None,
    };
    let new = NewOp::new(kind).operands(op.operand_ids()).result(ty);
    let new = match source {
        ArithMulF | ArithMulI => new.operands([rewriter.scalar(1, Type::I8, 0)]),
        ArithNegF => new.operands([rewriter.scalar(1, element, 0); 2]),
        ArithMaxNumF | ArithMinNumF => new.attr(Name::NanMode, NanMode::Ignore),
        ArithShRSI => new.attr(Name::Round, false),
        _ => new,
    };
    Some(rewriter.insert(new))
}

fn get_predicate(op: Op<'_>) -> Option<&'static str> {
    op.def().format?.directives.iter().find_map(|directive| match *directive {
        Directive::Enum(name, _, keywords) => Some(keywords[op.int_attr(name) as usize]),
        _ => None,
    })
}

fn convert_comparison(rewriter: &mut Rewriter<'_>, id: OpId) -> Option<ValueId> {
    use OpKind::{Equal, Greater, GreaterEqual};
    let op = rewriter.op(id);
    let (left, right, ty) = (op.operand(0).id(), op.operand(1).id(), op.result(0).ty());
    let is_float = op.kind() == OpKind::ArithCmpF;
    // An unordered comparison is the negation of the opposite ordered one.
    let (kind, operands, is_negated) = match get_predicate(op)? {
        _ if op.operand(0).element() == Type::I1 => return None,
        "eq" | "oeq" => (Equal, [left, right], false),
        "ne" | "une" => (Equal, [left, right], true),
        "sgt" | "ogt" => (Greater, [left, right], false),
        "slt" | "olt" => (Greater, [right, left], false),
        "sge" | "oge" => (GreaterEqual, [left, right], false),
        "sle" | "ole" => (GreaterEqual, [right, left], false),
        "ule" if is_float => (Greater, [left, right], true),
        "uge" if is_float => (Greater, [right, left], true),
        "ult" if is_float => (GreaterEqual, [left, right], true),
        "ugt" if is_float => (GreaterEqual, [right, left], true),
        _ => return None,
    };
    let result = rewriter.insert_simple(kind, &operands, ty);
    Some(if is_negated { rewriter.insert_same_type(OpKind::LogicalNot, &[result]) } else { result })
}
