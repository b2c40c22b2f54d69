//! Operators that call subgraphs or user kernels, and resource variables.

use tosa_dialect::{Attr, DenseElements, Name, NewOp};
use tosa_flatbuffer::Field;

use super::prelude::*;
use crate::operator::{convert_at_boundary, get_boundary_element};

/// The `domain_name` of a custom operator, as TensorFlow's converter writes it.
const CUSTOM_DOMAIN: &str = "TFL";

/// The inputs of a subgraph that becomes a region. A constant or a handle that stays the same is
/// bound directly, and the others are arguments of the region.
struct Arguments<'g> {
    op: &'g Operator<'g>,
    /// `None` for an argument.
    direct: Vec<Option<Binding>>,
    /// The operand for each argument.
    operands: Vec<Node<'g>>,
}

impl<'g> Arguments<'g> {
    /// Collects the inputs of `op` from `first` on. `is_invariant` takes the index among those.
    fn new(
        op: &'g Operator<'g>,
        first: usize,
        is_invariant: &dyn Fn(usize) -> bool,
    ) -> Result<Self> {
        let (mut direct, mut operands) = (Vec::new(), Vec::new());
        for position in first..op.record.inputs.len() {
            let binding = op.get_binding(position)?;
            let is_direct = match binding {
                Binding::Value(id) => {
                    is_invariant(position - first) && op.graph.get_node(id).is_constant_expression()
                }
                Binding::Resource(_) => true,
                _ => is_invariant(position - first),
            };
            if !is_direct {
                operands.push(op.scope.importer.get_value(binding)?);
            }
            direct.push(is_direct.then_some(binding));
        }
        Ok(Self { op, direct, operands })
    }

    /// Returns all inputs, with `values` for the arguments.
    fn merge(&self, values: &[Node<'_>]) -> Vec<Binding> {
        let mut values = values.iter().map(|value| Binding::Value(value.id));
        self.direct.iter().filter_map(|binding| binding.or_else(|| values.next())).collect()
    }

    /// Lowers the subgraph that the option `field` names, with `values` for the arguments.
    fn call(&self, field: Field, values: &[Node<'_>]) -> Result<Vec<Binding>> {
        self.op.scope.importer.lower_subgraph(self.op.read_int(field) as usize, &self.merge(values))
    }

    /// As [`Arguments::call`], for a subgraph whose outputs are tensors.
    fn call_for_values(&self, field: Field, values: &[Node<'_>]) -> Result<Vec<Node<'g>>> {
        let mut results = Vec::new();
        for binding in self.call(field, values)? {
            results.push(self.op.scope.importer.get_value(binding)?);
        }
        Ok(results)
    }
}

fn bind_all(op: &Operator<'_>, bindings: &[Binding]) -> Result {
    for (position, &binding) in bindings.iter().enumerate() {
        match binding {
            Binding::Value(id) => op.bind_at(position, op.graph.get_node(id))?,
            _ => op.scope.set_binding(op.get_output_index(position)?, binding),
        }
    }
    Ok(())
}

pub fn lower_if(op: &Operator<'_>) -> Result {
    use schema::if_else::{ELSE_SUBGRAPH, THEN_SUBGRAPH};
    let arguments = Arguments::new(op, 1, &|_| true)?;
    let results = op.graph.build_if(
        op.get_node(0)?,
        &arguments.operands,
        &|values| arguments.call_for_values(THEN_SUBGRAPH, values),
        &|values| arguments.call_for_values(ELSE_SUBGRAPH, values),
    )?;
    bind_all(op, &Vec::from_iter(results.iter().map(|result| Binding::Value(result.id))))
}

pub fn lower_while(op: &Operator<'_>) -> Result {
    use schema::while_loop::{BODY_SUBGRAPH, CONDITION_SUBGRAPH};
    let body = op.scope.importer.get_subgraph(op.read_int(BODY_SUBGRAPH) as usize)?;
    let arguments =
        Arguments::new(op, 0, &|index| body.inputs.get(index) == body.outputs.get(index))?;
    let results = op.graph.build_while(
        &arguments.operands,
        &|values| arguments.call_for_values(CONDITION_SUBGRAPH, values),
        &|values| {
            let mut carried = Vec::new();
            for (next, &direct) in
                arguments.call(BODY_SUBGRAPH, values)?.into_iter().zip(&arguments.direct)
            {
                ensure!(
                    op.graph,
                    direct.is_none_or(|direct| direct == next),
                    "the loop changes a resource handle"
                );
                if direct.is_none() {
                    carried.push(op.scope.importer.get_value(next)?);
                }
            }
            Ok(carried)
        },
    )?;
    bind_all(op, &arguments.merge(&results))
}

/// Inlines the subgraph that defines a composite operator.
pub fn lower_composite(op: &Operator<'_>) -> Result {
    let arguments = Arguments::new(op, 0, &|_| true)?;
    bind_all(op, &arguments.call(schema::composite::SUBGRAPH, &arguments.operands)?)
}

/// The subgraph usually assigns constants, which become the initial values of the variables. Any
/// other effect is guarded by a flag.
pub fn lower_call_once(op: &Operator<'_>) -> Result {
    let (graph, importer, index) =
        (op.graph, op.scope.importer, op.read_int(schema::call_once::SUBGRAPH) as usize);
    importer.get_subgraph(index)?;
    if importer.is_folded[index].get() {
        return Ok(());
    }
    let yield_true = |_: &[Node<'_>]| Ok(vec![graph.create_splat(&[1], Type::I1, 1.0)]);
    let run_subgraph = |_: &[Node<'_>]| importer.lower_subgraph(index, &[]).and(yield_true(&[]));
    importer.is_initializing.set(true);
    let (block, _) = graph.build_block(&[], OpKind::Yield, &run_subgraph)?;
    importer.is_initializing.set(false);
    if graph.erase_block(block) {
        importer.is_folded[index].set(true);
        return Ok(());
    }
    let flag = importer.variables.find_or_add(format!("has_called_subgraph_{index}"));
    let has_run = importer.variables.read(
        graph,
        flag,
        &DenseElements::splat(Type::tensor(&[1], Type::I1), 0),
    )?;
    importer.variables.write(flag, graph.build_if(has_run, &[], &yield_true, &run_subgraph)?[0])
}

pub fn lower_var_handle(op: &Operator<'_>) -> Result {
    use schema::var_handle::{CONTAINER, SHARED_NAME};
    let read_name = |field| op.graph.check(op.record.options.read_string(field));
    let key = format!("{}/{}", read_name(CONTAINER)?, read_name(SHARED_NAME)?);
    bind_all(op, &[Binding::Resource(op.scope.importer.variables.find_or_add(key))])
}

fn get_variable(op: &Operator<'_>) -> Result<usize> {
    match op.get_binding(0)? {
        Binding::Resource(index) => Ok(index),
        _ => Err(op.graph.fail(format_args!("input 0 must be a resource handle"))),
    }
}

pub fn lower_read_variable(op: &Operator<'_>) -> Result {
    let zeros =
        DenseElements::splat(Type::tensor(&op.get_output()?.shape, op.get_output_element()?), 0);
    op.bind(op.scope.importer.variables.read(op.graph, get_variable(op)?, &zeros)?)
}

pub fn lower_assign_variable(op: &Operator<'_>) -> Result {
    let (importer, index, value) = (op.scope.importer, get_variable(op)?, op.get_node(1)?);
    let is_new = importer.is_initializing.get() && importer.variables.get_type(index).is_none();
    match value.get_constant().filter(|_| is_new) {
        Some(initial) => importer.variables.declare(op.graph, index, &initial),
        None => importer.variables.write(index, value),
    }
}

pub fn lower_custom(op: &Operator<'_>) -> Result {
    let (importer, tensors) = (op.scope.importer, &op.scope.subgraph.tensors);
    let (mut operands, mut types) = (Vec::new(), Vec::new());
    for &index in op.record.inputs.iter().flatten() {
        let tensor = &tensors[index];
        // Accelerators pass their scratch memory as a tensor that nothing defines.
        let value = match op.scope.is_defined(index) {
            true => importer.get_value(op.scope.get_binding(index)?)?,
            false => op.graph.create_splat(&tensor.shape, importer.get_element(tensor)?, 0.0),
        };
        // A user kernel has static result shapes, which are those for the default input shapes.
        ensure!(op.graph, value.ty().is_static(), "a size must be static");
        operands.push(convert_at_boundary(value, tensor));
    }
    for &index in &op.record.outputs {
        let tensor = &tensors[index];
        types.push(Type::tensor(
            &tensor.shape,
            get_boundary_element(tensor, importer.get_element(tensor)?),
        ));
    }
    let name = importer.model.codes[op.record.code_index].custom_name;
    op.graph.charge(name.len() + op.record.custom_options.len(), 1)?;
    let new = NewOp::new(OpKind::Custom)
        .attr(Name::OperatorName, Attr::string(name))
        .attr(Name::DomainName, Attr::string(CUSTOM_DOMAIN))
        .attr(Name::ImplementationAttrs, Attr::String(op.record.custom_options.into()));
    for (result, &index) in
        op.graph.insert_variadic(new, &operands, types)?.into_iter().zip(&op.record.outputs)
    {
        op.scope.assign(index, convert_at_boundary(result, &tensors[index]))?;
    }
    Ok(())
}
