//! Passes the values and the scales of block-scaled tensors separately through functions, calls, regions
//! and user kernels. In each list, the scales follow all original entries.

use tosa_dialect::{
    Attr, Attrs, BlockId, InsertionPoint, Module, Name, Op, OpId, OpKind, Type, ValueId,
};

use super::block_scaled::{compose, decompose};
use crate::rewrite::Rewriter;

/// Splits each block-scaled argument, result and region operand within `root` into its values and its
/// scales. The scales of a function's input or output `x` are called `x_scale`.
pub fn split_block_scaled_boundaries(module: &mut Module, root: OpId) {
    let boundaries = module.op(root).walk().filter(|&op| is_boundary(op));
    // Inner ops come first, because an op with regions is replaced.
    for id in Vec::from_iter(boundaries.map(Op::id)).into_iter().rev() {
        for block in module.op(id).regions().concat() {
            split_arguments(module, block);
        }
        match module.op(id).kind() {
            OpKind::Func => split_signature(module, id),
            _ => split_operands_and_results(module, id),
        }
    }
}

fn is_boundary(op: Op<'_>) -> bool {
    use OpKind::*;
    match op.kind() {
        Func => {
            let ty = op.function_type();
            ty.inputs.iter().chain(&ty.results).any(|ty| ty.is_block_scaled())
        }
        Call | CondIf | Custom | Return | WhileLoop | Yield => super::has_block_scaled_value(op),
        _ => false,
    }
}

/// Returns `types` with the type of the values for each block-scaled one, followed by those of the scales.
fn split_types(types: &[Type]) -> Vec<Type> {
    let values = types.iter().map(|&ty| ty.split_block_scaled().map_or(ty, |parts| parts[0]));
    values.chain(types.iter().filter_map(|ty| Some(ty.split_block_scaled()?[1]))).collect()
}

/// Makes the users of `value`, which had the type `ty`, take its composition with `scales`.
fn compose_for_users(module: &mut Module, value: ValueId, scales: ValueId, ty: Type) {
    let uses: Vec<_> =
        module.value(value).uses().map(|used| (used.op.id(), used.operand)).collect();
    let composed = compose(&mut Rewriter::after(module, value), [value, scales], ty);
    uses.into_iter().for_each(|(user, operand)| module.set_operand(user, operand, composed));
}

fn split_arguments(module: &mut Module, block: BlockId) {
    for id in Vec::from_iter(module.block(block).arguments().map(|argument| argument.id())) {
        let (ty, location) = (module.value(id).ty(), module.value(id).location().clone());
        if let Some([value_type, scale_type]) = ty.split_block_scaled() {
            let scales = module.add_argument(block, scale_type, location);
            module.set_type(id, value_type);
            compose_for_users(module, id, scales, ty);
        }
    }
}

fn split_signature(module: &mut Module, id: OpId) {
    let function = module.op(id);
    let ty = function.function_type();
    let lists = [
        (Name::ArgAttrs, &ty.inputs, function.input_names()),
        (Name::ResAttrs, &ty.results, function.output_names()),
    ];
    for (list, types, names) in lists {
        let existing = module.op(id).attr(list).and_then(Attr::as_array).unwrap_or_default();
        let add_name = |attrs: Option<&Attrs>, name: &str| {
            Attr::from(
                attrs.cloned().unwrap_or_default().with(Name::TensorName, Attr::string(name)),
            )
        };
        let originals = (names.iter().enumerate())
            .map(|(index, name)| add_name(existing.get(index).and_then(Attr::as_dict), name));
        let scales = (names.iter().zip(types).filter(|(_, ty)| ty.is_block_scaled()))
            .map(|(name, _)| add_name(None, &format!("{name}_scale")));
        let entries = Attr::Array(originals.chain(scales).collect());
        module.set_attr(id, list, entries);
    }
    let split = Type::function(split_types(&ty.inputs), split_types(&ty.results));
    module.set_attr(id, Name::FunctionType, split);
}

fn split_operands_and_results(module: &mut Module, id: OpId) {
    let mut new = module.op(id).to_new_op();
    let (mut rewriter, mut scales) = (Rewriter::before(module, id), Vec::new());
    for operand in &mut new.operands {
        if let Some(parts) = decompose(&mut rewriter, *operand) {
            *operand = parts[0];
            scales.push(parts[1]);
        }
    }
    new.operands.extend(scales);
    let types = new.results.clone();
    new.results = split_types(&types).into();
    // The blocks move to the new op.
    new.regions = module.take_regions(id);
    let split = module.insert(InsertionPoint::Before(id), new);
    let results: Vec<_> = module.op(split).result_ids().collect();
    let (values, scales) = results.split_at(types.len());
    module.replace_op(id, values);
    let block_scaled = values.iter().zip(types).filter(|(_, ty)| ty.is_block_scaled());
    for ((&value, ty), &scales) in block_scaled.zip(scales) {
        compose_for_users(module, value, scales, ty);
    }
}
