//! Lowers the operators of a subgraph in order, and tracks what each tensor is bound to.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use tosa_dialect::{DYNAMIC, DenseElements, Loc, Location, Type, ValueId};

use crate::file::{Model, OperatorRecord, Subgraph, Tensor};
use crate::graph::{Graph, Node, Result, Size, Variables, ensure};

/// The maximum depth to which subgraphs call each other.
const MAX_CALL_DEPTH: usize = 32;

/// What a tensor stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Value(ValueId),
    /// A constant that lists sizes, of which some are dynamic; see [`Importer::encode_size`].
    Sizes(ValueId),
    /// The handle of the variable with this index.
    Resource(usize),
    /// A slice of `source` whose shape depends on data, with the two vectors that `SLICE` takes.
    DynamicSlice {
        source: ValueId,
        starts: ValueId,
        lengths: ValueId,
    },
}

/// Converts an operator to TOSA, and binds its outputs.
pub type Lowering = fn(&Operator<'_>) -> Result;

/// The state of one attempt to import a model.
pub struct Importer<'g> {
    pub model: &'g Model<'g>,
    /// One for each operator code.
    lowerings: &'g [Lowering],
    pub graph: Graph,
    pub variables: Variables,
    /// Whether an assignment of a constant gives a new variable its initial value.
    pub is_initializing: Cell<bool>,
    /// For each subgraph, whether it has been reduced to initial values of variables.
    pub is_folded: Vec<Cell<bool>>,
    /// The operator that failed.
    pub error_context: RefCell<String>,
    dynamic_sizes: RefCell<Vec<ValueId>>,
    call_depth: Cell<usize>,
}

/// One call of a subgraph.
pub struct Scope<'g> {
    pub importer: &'g Importer<'g>,
    pub subgraph: &'g Subgraph<'g>,
    subgraph_index: usize,
    bindings: Vec<Cell<Option<Binding>>>,
}

/// The operator that is being lowered.
#[derive(Clone, Copy)]
pub struct Operator<'g> {
    pub graph: &'g Graph,
    pub scope: &'g Scope<'g>,
    pub record: &'g OperatorRecord<'g>,
    /// Present if the lowering accepts dynamic sizes as data, and set once it has read some.
    pub moved_sizes: Option<&'g Cell<bool>>,
}

impl<'g> Importer<'g> {
    pub fn new(model: &'g Model<'g>, lowerings: &'g [Lowering], file_bytes: usize) -> Self {
        Self {
            model,
            lowerings,
            graph: Graph::new(file_bytes),
            variables: Variables::default(),
            is_initializing: Cell::new(false),
            is_folded: vec![Cell::new(false); model.subgraphs.len()],
            error_context: RefCell::default(),
            dynamic_sizes: RefCell::default(),
            call_depth: Cell::new(0),
        }
    }

    /// Represents a dynamic size as a very negative number. Constant folding then carries it through
    /// the slices and concatenations with which models compute shapes.
    pub fn encode_size(&self, size: Size<'_>) -> i64 {
        match size {
            Size::Static(size) => size,
            Size::Dynamic(node) => {
                let mut sizes = self.dynamic_sizes.borrow_mut();
                sizes.push(node.id);
                i64::from(i32::MIN) + sizes.len() as i64 - 1
            }
        }
    }

    pub fn decode_size(&self, number: i64) -> Size<'_> {
        let index = number.wrapping_sub(i32::MIN.into()) as usize;
        let id = self.dynamic_sizes.borrow().get(index).copied();
        id.map_or(Size::Static(number), |id| Size::Dynamic(self.graph.get_node(id)))
    }

    pub fn get_subgraph(&self, index: usize) -> Result<&'g Subgraph<'g>> {
        let count = self.model.subgraphs.len();
        ensure!(
            self.graph,
            index < count,
            "subgraph {index} is out of range for {count} subgraphs"
        );
        Ok(&self.model.subgraphs[index])
    }

    /// Appends the operators of the subgraph `index`, and returns its outputs.
    pub fn lower_subgraph(&self, index: usize, inputs: &[Binding]) -> Result<Vec<Binding>> {
        let (graph, subgraph, depth) =
            (&self.graph, self.get_subgraph(index)?, self.call_depth.get());
        let (expected, actual) = (subgraph.inputs.len(), inputs.len());
        ensure!(graph, expected == actual, "subgraph {index} has {expected} inputs, not {actual}");
        ensure!(
            graph,
            depth < MAX_CALL_DEPTH,
            "subgraphs are recursive, or nested more than {MAX_CALL_DEPTH} levels deep"
        );
        graph.charge(
            subgraph.tensors.len() + actual + subgraph.outputs.len(),
            size_of::<Binding>(),
        )?;
        let bindings = vec![Cell::new(None); subgraph.tensors.len()];
        for (&tensor, &binding) in subgraph.inputs.iter().zip(inputs) {
            bindings[tensor].set(Some(binding));
        }
        let scope = Scope { importer: self, subgraph, subgraph_index: index, bindings };
        let outer_location = graph.location.take();
        self.call_depth.set(depth + 1);
        for (position, record) in subgraph.operators.iter().enumerate() {
            scope.lower_operator(position, record)?;
        }
        self.call_depth.set(depth);
        graph.location.replace(outer_location);
        let mut outputs = Vec::new();
        for &tensor in &subgraph.outputs {
            outputs.push(scope.get_binding(tensor)?);
        }
        Ok(outputs)
    }

    /// Returns the element type that `tensor` is computed in.
    pub fn get_element(&self, tensor: &Tensor<'_>) -> Result<Type> {
        let (name, type_name) = (tensor.name, tensor.type_name);
        tensor.element.ok_or_else(|| {
            self.graph
                .fail(format_args!("the tensor '{name}' has the unsupported type {type_name}"))
        })
    }

    /// Returns the value of `binding`, or fails if it is not an ordinary tensor.
    pub fn get_value(&self, binding: Binding) -> Result<Node<'_>> {
        let description = match binding {
            Binding::Value(id) => return Ok(self.graph.get_node(id)),
            Binding::Sizes(_) => "a dynamic size",
            Binding::Resource(_) => "a resource handle",
            Binding::DynamicSlice { .. } => "a slice whose shape depends on data",
        };
        Err(self.graph.fail(format_args!("{description} is used as a tensor")))
    }
}

impl Scope<'_> {
    fn lower_operator(&self, position: usize, record: &OperatorRecord<'_>) -> Result {
        let (importer, graph) = (self.importer, &self.importer.graph);
        let name = record.outputs.first().map_or("", |&index| self.subgraph.tensors[index].name);
        let loc = (!name.is_empty()).then(|| Arc::new(Loc::Name(name.as_bytes().into(), None)));
        graph.location.replace(Location { offset: None, loc });
        let operator = Operator { graph, scope: self, record, moved_sizes: None };
        let cost = name.len() + 16 * (4 + record.inputs.len() + record.outputs.len());
        let result = graph.charge(cost, 1).and(importer.lowerings[record.code_index](&operator));
        let result = result.and(graph.check_status());
        if result.is_err() && importer.error_context.borrow().is_empty() {
            importer.error_context.replace(format!(
                "{} '{name}' (operator {position} of subgraph {})",
                importer.model.codes[record.code_index].name, self.subgraph_index
            ));
        }
        result
    }

    /// Returns the index of the variable that holds the variable tensor `index`.
    fn find_variable(&self, index: usize) -> usize {
        let key = format!("{}.{}.{index}", self.subgraph.tensors[index].name, self.subgraph_index);
        self.importer.variables.find_or_add(key)
    }

    /// Returns what the tensor `index` stands for now. A variable tensor is read on each call.
    pub fn get_binding(&self, index: usize) -> Result<Binding> {
        if let Some(binding) = self.bindings[index].get() {
            return Ok(binding);
        }
        let (importer, tensor) = (self.importer, &self.subgraph.tensors[index]);
        let (graph, name, element) = (&importer.graph, tensor.name, importer.get_element(tensor)?);
        ensure!(graph, !tensor.is_empty(), "the tensor '{name}' is empty");
        if tensor.is_variable {
            let ty = Type::tensor(&tensor.shape, element);
            let zero = DenseElements::splat(ty, tensor.get_zero_point() as u64);
            let value = importer.variables.read(graph, self.find_variable(index), &zero)?;
            return Ok(Binding::Value(value.id));
        }
        let values = graph.check(tensor.read_constant(element))?.ok_or_else(|| {
            graph.fail(format_args!("the tensor '{name}' is used before an operator defines it"))
        })?;
        let binding = Binding::Value(graph.create_constant(values).id);
        self.bindings[index].set(Some(binding));
        Ok(binding)
    }

    pub fn is_defined(&self, index: usize) -> bool {
        let tensor = &self.subgraph.tensors[index];
        self.bindings[index].get().is_some() || tensor.is_variable || tensor.has_data()
    }

    pub fn holds_dynamic_sizes(&self, index: usize) -> bool {
        matches!(self.bindings[index].get(), Some(Binding::Sizes(_)))
    }

    pub fn holds_dynamic_slice(&self, index: usize) -> bool {
        matches!(self.bindings[index].get(), Some(Binding::DynamicSlice { .. }))
    }

    pub fn set_binding(&self, index: usize, binding: Binding) {
        self.bindings[index].set(Some(binding));
    }

    /// Binds the tensor `index` to `value`, or writes it if it is a variable tensor.
    pub fn assign(&self, index: usize, value: Node<'_>) -> Result {
        let (graph, tensor) = (value.graph, &self.subgraph.tensors[index]);
        let (name, expected, actual) =
            (tensor.name, self.importer.get_element(tensor)?, value.element());
        ensure!(graph, expected == actual, "'{name}' is declared as {expected}, but is {actual}");
        if tensor.is_variable {
            let value = value.reshape_static(&tensor.shape);
            return self.importer.variables.write(self.find_variable(index), value);
        }
        self.set_binding(index, Binding::Value(refine_shape(value, &tensor.signature).id));
        Ok(())
    }
}

/// Fills in the dynamic sizes of `value` that the converter has inferred. A `signature` with no
/// dynamic size is not used, because it may only be the default shape.
fn refine_shape<'g>(value: Node<'g>, signature: &[i64]) -> Node<'g> {
    let refined = value.ty().refine_shape(signature).filter(|_| signature.contains(&DYNAMIC));
    let Some(refined) = refined.filter(|&refined| refined != value.ty()) else { return value };
    let get_size = |axis| match refined.dim(axis) {
        DYNAMIC => value.get_size(axis),
        size => Size::Static(size),
    };
    value.reshape(&Vec::from_iter((0..value.rank()).map(get_size)))
}
