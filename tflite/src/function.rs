//! Converts a signature to a function.

use tosa_dialect::{
    Attr, Attrs, DYNAMIC, FloatType, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind,
    QuantType, Traits, Type,
};

use crate::file::{Signature, Tensor};
use crate::graph::{Result, ensure};
use crate::operator::{convert_at_boundary, get_boundary_element};
use crate::scope::{Binding, Importer};

/// Adds the function for `signature`. Only the first `dynamic_axis_count` axes of an input may be
/// dynamic; the others have their default sizes.
pub fn import_function(
    importer: &Importer<'_>,
    signature: &Signature<'_>,
    dynamic_axis_count: usize,
) -> Result {
    let (graph, subgraph) = (&importer.graph, importer.get_subgraph(signature.subgraph_index)?);
    let [inputs, outputs] = [&subgraph.inputs, &subgraph.outputs]
        .map(|indices| Vec::from_iter(indices.iter().map(|&index| &subgraph.tensors[index])));
    let mut input_types = Vec::new();
    for tensor in &inputs {
        ensure!(graph, !tensor.is_empty(), "the input '{}' is empty", tensor.name);
        let mut shape = tensor.shape.clone();
        for (size, &declared) in shape.iter_mut().zip(&tensor.signature).take(dynamic_axis_count) {
            *size = if declared == DYNAMIC { DYNAMIC } else { *size };
        }
        let element = get_boundary_element(tensor, importer.get_element(tensor)?);
        input_types.push(Type::tensor(&shape, element));
    }
    let (body, output_types) = graph.build_block(&input_types, OpKind::Return, &|arguments| {
        let bind = |(&argument, &tensor)| Binding::Value(convert_at_boundary(argument, tensor).id);
        let bindings = Vec::from_iter(arguments.iter().zip(&inputs).map(bind));
        let bindings = importer.lower_subgraph(signature.subgraph_index, &bindings)?;
        let mut results = Vec::new();
        for (binding, tensor) in bindings.into_iter().zip(&outputs) {
            results.push(convert_at_boundary(importer.get_value(binding)?, tensor));
        }
        Ok(results)
    })?;

    let mut function = NewOp::new(OpKind::Func).attr(Name::SymName, Attr::string(signature.name));
    for (attr, names, tensors, types) in [
        (Name::ArgAttrs, &signature.input_names, &inputs, &input_types),
        (Name::ResAttrs, &signature.output_names, &outputs, &output_types),
    ] {
        let mut entries = Vec::new();
        for ((name, tensor), ty) in names.iter().zip(tensors).zip(types) {
            graph.charge(name.len() + tensor.scales.len(), size_of::<u64>())?;
            entries.push(describe_tensor(name, tensor, *ty));
        }
        if !entries.is_empty() {
            function = function.attr(attr, Attr::Array(entries.into()));
        }
    }
    let function = function.attr(Name::FunctionType, Type::function(input_types, output_types));
    let module = &mut *graph.module.borrow_mut();
    let function = module.insert(InsertionPoint::End(module.body().id()), function.body(body));
    erase_unused_ops(module, function);
    Ok(())
}

/// Returns the attributes of an argument or a result of type `ty`.
fn describe_tensor(name: &str, tensor: &Tensor<'_>, ty: Type) -> Attr {
    let attrs = Attrs::default().with(Name::TensorName, Attr::string(name));
    let zero_points =
        Vec::from_iter(tensor.zero_points.iter().map(|zero| zero + tensor.get_offset()));
    let (min, max) = ty.int_range().unwrap_or_default();
    // `!quant.uniform` requires these.
    let is_valid = tensor.scales.iter().all(|&scale| scale > 0.0)
        && zero_points.iter().all(|&zero_point| (min..=max).contains(&zero_point.into()));
    match ty.element() {
        Type::Int(storage)
            if is_valid && !zero_points.is_empty() && (8..=32).contains(&storage.width) =>
        {
            let quantized = QuantType {
                storage,
                range: None,
                expressed: FloatType::F32,
                axis: (zero_points.len() > 1).then_some(tensor.channel_axis as u32),
                scale_bits: tensor.scales.iter().map(|&scale| f64::from(scale).to_bits()).collect(),
                zero_points,
            };
            attrs.with(Name::Quantization, Type::from(quantized)).into()
        }
        _ => attrs.into(),
    }
}

/// Erases the ops that were folded, and the sizes that no op needed.
fn erase_unused_ops(module: &mut Module, function: OpId) {
    for id in Vec::from_iter(module.op(function).walk().skip(1).map(Op::id)).into_iter().rev() {
        let op = module.op(id);
        if op.is_unused() && !op.has_traits(Traits::TERMINATOR) && op.is_pure() {
            module.erase(id);
        }
    }
}
