//! Checks that an op has the operands, results, attributes and regions of its definition.

use crate::limits::{MAX_RANK, MAX_SHAPE_LENGTH};
use crate::ops::rules::{CheckResult, check_whole_blocks, ensure};
use crate::ops::{AttrKind, OperandDef, Presence};
use crate::{Attr, BlockSize, DYNAMIC, Dims, Op, OpKind, Traits, Type};

pub(super) fn check(op: Op<'_>, allows_empty: bool) -> CheckResult {
    let allows = |operand_def: &OperandDef, ty: Type| {
        operand_def.constraint.allows(if allows_empty { replace_empty_sizes(ty) } else { ty })
    };
    let def = op.def();
    check_count(op, "operands", def.operands, op.operand_count())?;
    check_count(op, "results", def.results, op.result_count())?;
    let (found, expected) = (op.regions().len(), def.regions.len());
    let fits = found == expected || op.kind() == OpKind::Unregistered;
    ensure!(op, fits, "has {found} regions, but needs {expected}");

    for attr in def.attrs {
        match op.attrs().get(attr.name) {
            Some(value) => {
                ensure!(op, attr.kind.allows(value), "'{}' must be {}", attr.name, attr.kind);
            }
            None => {
                let is_required = matches!(attr.presence, Presence::Required);
                ensure!(op, !is_required, "needs the attribute '{}'", attr.name);
            }
        }
    }
    for (index, (operand_def, operand)) in
        OperandDef::expand(def.operands).zip(op.operands()).enumerate()
    {
        let ty = operand.ty();
        ensure!(op[index], allows(operand_def, ty), "{}", describe_mismatch(operand_def, ty));
        if matches!(ty, Type::Shape(_)) && op.kind().is_tosa() {
            let is_computed =
                operand.producer().is_some_and(|source| source.has_traits(Traits::SHAPE));
            ensure!(op[index], is_computed, "'{}' must come from a shape op", operand_def.name);
        }
    }
    for (operand_def, result) in OperandDef::expand(def.results).zip(op.results()) {
        ensure!(
            op,
            allows(operand_def, result.ty()),
            "{}",
            describe_mismatch(operand_def, result.ty())
        );
        check_limits(op, result.ty())?;
    }
    def.format.map_or(Ok(()), |format| format.check(op))
}

/// Returns `ty` with each size of 0 made dynamic.
#[cold]
fn replace_empty_sizes(ty: Type) -> Type {
    let replace = |&size: &i64| if size == 0 { DYNAMIC } else { size };
    ty.shape().map_or(ty, |shape| ty.with_shape(&Dims::from_iter(shape.iter().map(replace))))
}

pub(super) fn check_limits(op: Op<'_>, ty: Type) -> CheckResult {
    if let Type::Shape(length) = ty {
        let fits = length as usize <= MAX_SHAPE_LENGTH;
        ensure!(op, fits, "has a {ty}, but the limit is {MAX_SHAPE_LENGTH} sizes");
    }
    if ty.is_block_scaled() {
        check_block_scaled_type(op, ty)?;
    }
    let rank = ty.rank().unwrap_or(0);
    ensure!(op, rank <= MAX_RANK, "has a tensor of rank {rank}, but the limit is {MAX_RANK}");
    Ok(())
}

#[cold]
fn check_block_scaled_type(op: Op<'_>, ty: Type) -> CheckResult {
    ensure!(op, ty.is_tensor() && ty.rank() != Some(0), "has a {ty}, but blocks need an axis");
    ensure!(op, ty.get_block_scales().is_none(), "has scales in a type that is not a constant's");
    check_whole_blocks(op, ty)
}

fn check_count(
    op: Op<'_>,
    description: &str,
    operand_defs: &[OperandDef],
    found: usize,
) -> CheckResult {
    if operand_defs.last().is_some_and(|operand_def| operand_def.variadic) {
        let min = operand_defs.len() - 1;
        ensure!(op, found >= min, "has {found} {description}, but needs at least {min}");
    } else if found != operand_defs.len() {
        let names: Vec<_> = operand_defs.iter().map(|operand_def| operand_def.name).collect();
        let (expected, names) = (names.len(), names.join(", "));
        return Err(op.error(format!("has {found} {description}, but needs {expected} ({names})")));
    }
    Ok(())
}

fn describe_mismatch(operand_def: &OperandDef, ty: Type) -> String {
    if ty.shape().is_some_and(|shape| shape.contains(&0)) {
        format!("'{}' is a {ty}, but no size may be 0", operand_def.name)
    } else {
        format!("'{}' must be {}, not {ty}", operand_def.name, operand_def.constraint)
    }
}

impl AttrKind {
    /// Returns true if `attr` is of this kind.
    pub fn allows(self, attr: &Attr) -> bool {
        match (self, attr) {
            (Self::Any, _)
            | (Self::Unit, Attr::Unit)
            | (Self::Bool, Attr::Bool(_))
            | (Self::I32, Attr::Int(_, Type::I32))
            | (Self::Number, Attr::Bool(_) | Attr::Int(..) | Attr::Float(..))
            | (Self::I32s, Attr::Ints(_, 32))
            | (Self::String, Attr::String(_))
            | (Self::Symbol, Attr::Symbol(_))
            | (Self::Type, Attr::Type(_))
            | (
                Self::AccType,
                Attr::Type(Type::I32 | Type::I48 | Type::F16 | Type::BF16 | Type::F32),
            )
            | (Self::FunctionType, Attr::Type(Type::Function(_)))
            | (Self::Elements, Attr::Dense(_))
            | (Self::NanMode, Attr::NanMode(_))
            | (Self::RoundingMode, Attr::RoundingMode(_))
            | (Self::ResizeMode, Attr::ResizeMode(_))
            | (Self::BlockShape, Attr::BlockShape(_))
            | (Self::BlockSize, Attr::BlockSize(BlockSize::Size32)) => true,
            (Self::I64s(length), Attr::Ints(values, 64)) => values.len() == length,
            (Self::Dicts, Attr::Array(items)) => items.iter().all(|item| item.as_dict().is_some()),
            (Self::Elements, Attr::Opaque(text)) => text.starts_with("sparse<"),
            (Self::Indices, Attr::Dense(values)) => {
                values.ty().element() == Type::Index && values.resource().is_none()
            }
            _ => false,
        }
    }
}

impl std::fmt::Display for AttrKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Any => "any attribute",
            Self::Unit => "a name with no value",
            Self::Bool => "true or false",
            Self::I32 => "an i32",
            Self::Number => "an integer or a float",
            Self::I32s => "an array of i32",
            Self::I64s(length) => return write!(f, "an array of {length} i64"),
            Self::String => "a string",
            Self::Symbol => "a symbol",
            Self::Type => "a type",
            Self::AccType => "i32, i48, f16, bf16 or f32",
            Self::FunctionType => "a function type",
            Self::Dicts => "a list of dictionaries",
            Self::Elements => "a constant tensor",
            Self::Indices => "a constant tensor of index",
            Self::NanMode => "PROPAGATE or IGNORE",
            Self::RoundingMode => "SINGLE_ROUND, INEXACT_ROUND or DOUBLE_ROUND",
            Self::ResizeMode => "NEAREST_NEIGHBOR or BILINEAR",
            Self::BlockSize => "BLOCK_SIZE_32",
            Self::BlockShape => "BLOCK_SHAPE_32",
        })
    }
}
