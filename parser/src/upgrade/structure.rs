//! Upgrades constants, variables, branches and custom ops.

use tosa_dialect::{Attr, DenseElements, InsertionPoint, Module, Name, OpKind, Resource, Type};

use super::rewrite::OpRewriter;
use super::state::Upgrader;
use crate::result::Result;

#[inline]
pub(super) fn upgrade_constant(rewriter: &mut OpRewriter<'_>) -> Result {
    if !rewriter.has_operands(0) {
        return Ok(());
    }
    let result = rewriter.result_type();
    if let Some(values) = rewriter.op.attrs.get(Name::Values) {
        if let Some(values) =
            values.as_dense().and_then(|values| match_storage_sign(values, result))
        {
            rewriter.reject_if_current("needs 'values' of the storage type of its result");
            rewriter.set_attr(Name::Values, values);
        }
        return Ok(());
    }
    let dense = |value: &Attr| match value {
        // LLVM 15's syntax for elided data.
        Attr::Opaque(text) if text.starts_with("opaque<") => {
            let ty = result.with_element(result.storage());
            Some(DenseElements::from_resource(ty, Resource::new("__elided__")))
        }
        _ => value.as_dense().cloned(),
    };
    let Some(mut values) = rewriter.take_attr_as("value", dense)? else { return Ok(()) };
    // Older releases do not require the value's type to equal the result type.
    if let Some(shape) = result.static_shape()
        && (values.splat_bits().is_some() || result.element_count() == Some(values.element_count()))
    {
        values = values.with_type(values.ty().with_shape(shape));
    }
    if result.is_quantized() {
        values = match_storage_sign(&values, result).unwrap_or(values);
    } else if result.is_tensor() {
        values = convert_losslessly(&values, result.element()).unwrap_or(values);
    }
    let ty = values.ty().with_element(result.element());
    rewriter.set_attr(Name::Values, values);
    if result.is_tensor() && !result.is_static() {
        rewriter.chain(ty, OpKind::TensorCast);
    }
    Ok(())
}

/// Up to LLVM 21, the values of an unsigned quantized `result` are signless. Returns them with the
/// storage type of `result`, or `None` if they need no change.
#[inline]
fn match_storage_sign(values: &DenseElements, result: Type) -> Option<DenseElements> {
    let storage = result.element().as_quant()?.storage;
    let is_signless = storage.is_unsigned() && values.ty().element() == Type::int(storage.width);
    is_signless.then(|| convert_losslessly(values, Type::Int(storage))).flatten()
}

/// Converts `values` to the element type `element`, if that represents each of them exactly.
fn convert_losslessly(values: &DenseElements, element: Type) -> Option<DenseElements> {
    let from = values.ty().element();
    if from == element || element.element_size().is_none() {
        return None;
    }
    let ty = values.ty().with_element(element);
    let is_whole_bytes = matches!(element.bit_width(), Some(8 | 16 | 32 | 64));
    if from.is_int()
        && element.is_int()
        && is_whole_bytes
        && from.bit_width() == element.bit_width()
    {
        return Some(values.with_type(ty));
    }
    let convert = |bits: u64| match (from, element) {
        (Type::Int(from), Type::Int(to)) => {
            let value = from.wrap(bits);
            (from.width == to.width || to.wrap(value as u64) == value).then_some(value as u64)
        }
        (Type::Float(from), Type::Float(to)) => {
            let value = from.to_f64(bits);
            Some(to.round(value)).filter(|&bits| to.to_f64(bits) == value)
        }
        _ => None,
    };
    if let Some(bits) = values.splat_bits() {
        return Some(DenseElements::splat(ty, convert(bits)?));
    }
    let bits: Vec<u64> = values.bits().ok()?.map(convert).collect::<Option<_>>()?;
    DenseElements::from_bits(ty, bits.into_iter()).ok()
}

pub(super) fn upgrade_custom(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.op.attrs.get(Name::OperatorName).is_none()
        && let Some(name) = rewriter.take_attr_as("identifier", |name| Some(name.clone()))?
    {
        let domain = rewriter.take_attr("config").unwrap_or_else(|| Attr::string(""));
        rewriter.set_attr(Name::OperatorName, name);
        rewriter.set_attr(Name::DomainName, domain);
        rewriter.set_attr_if_absent(Name::ImplementationAttrs, Attr::string(""));
    }
    Ok(())
}

/// In older releases, a branch that captures its inputs may have any list of unused arguments.
pub(super) fn upgrade_cond_if(rewriter: &mut OpRewriter<'_>) -> Result {
    let inputs: Vec<_> =
        rewriter.op.operands.iter().skip(1).map(|&input| rewriter.ty(input)).collect();
    let mut is_changed = false;
    for id in rewriter.op.regions.iter_mut().flatten() {
        let block = rewriter.module.block(*id);
        let are_unused = block.arguments().all(|value| value.use_count() == 0);
        if are_unused && block.arguments().len() != inputs.len() {
            let ops = block.op_ids();
            *id = rewriter.module.create_block(inputs.iter().copied());
            ops.into_iter().for_each(|op| rewriter.module.move_op(op, InsertionPoint::End(*id)));
            is_changed = true;
        }
    }
    if is_changed {
        rewriter.reject_if_current("requires one block argument for each input in both branches");
    }
    Ok(())
}

pub(super) fn upgrade_variable(rewriter: &mut OpRewriter<'_>) -> Result {
    if rewriter.op.attrs.get(Name::SymName).is_none()
        && let Some(name) = rewriter.take_attr_as("name", |name| name.as_str().map(Attr::string))?
    {
        rewriter.set_attr(Name::SymName, name);
    }
    if let Some(ty) = rewriter.op.attrs.get(Name::Type).and_then(Attr::as_type)
        && let Some(shape) = ty.shape()
    {
        rewriter.set_attr(Name::Type, ty.element());
        rewriter.set_attr(Name::VarShape, DenseElements::vector(shape, Type::Index));
    }
    Ok(())
}

/// Moves each variable that is inside a function to just before it.
pub(super) fn hoist_variables(module: &mut Module, upgrader: &mut Upgrader) {
    for &variable in &upgrader.variables {
        let ancestors =
            module.op(variable).ancestors().take_while(|op| op.kind() != OpKind::Module);
        if let Some(function) = ancestors.last().filter(|op| op.kind() == OpKind::Func) {
            let error = || module.op(variable).error("must be declared outside functions");
            upgrader.error_if_current.get_or_insert_with(error);
            module.move_op(variable, InsertionPoint::Before(function.id()));
        }
    }
}
