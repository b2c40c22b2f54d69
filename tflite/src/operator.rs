//! The inputs, options and outputs of an operator, as lowerings access them.

use tosa_dialect::Type;
use tosa_flatbuffer::Field;

use crate::file::Tensor;
use crate::graph::{Node, Result, Size, ensure};
use crate::scope::{Binding, Operator};

/// The maximum length of an input that lists axes or sizes.
const MAX_LIST_LENGTH: usize = 1 << 16;

/// An input's value with its declaration.
#[derive(Clone, Copy)]
pub struct Input<'g> {
    pub node: Node<'g>,
    pub tensor: &'g Tensor<'g>,
}

impl<'g> Operator<'g> {
    pub fn has_input(&self, position: usize) -> bool {
        self.record.inputs.get(position).is_some_and(Option::is_some)
    }

    pub fn get_input_index(&self, position: usize) -> Result<usize> {
        let index = self.record.inputs.get(position).copied().flatten();
        index.ok_or_else(|| self.graph.fail(format_args!("input {position} is missing")))
    }

    pub fn get_input_tensor(&self, position: usize) -> Result<&'g Tensor<'g>> {
        Ok(&self.scope.subgraph.tensors[self.get_input_index(position)?])
    }

    pub fn get_binding(&self, position: usize) -> Result<Binding> {
        self.scope.get_binding(self.get_input_index(position)?)
    }

    pub fn get_input(&self, position: usize) -> Result<Input<'g>> {
        let tensor = self.get_input_tensor(position)?;
        let node = match (self.get_binding(position)?, self.moved_sizes) {
            (Binding::Sizes(id), Some(moved_sizes)) => {
                moved_sizes.set(true);
                self.graph.get_node(id)
            }
            (binding, _) => self.scope.importer.get_value(binding)?,
        };
        ensure!(
            self.graph,
            !tensor.is_complex(),
            "input {position} is complex, which is not supported"
        );
        Ok(Input { node, tensor })
    }

    pub fn get_optional_input(&self, position: usize) -> Result<Option<Input<'g>>> {
        if self.has_input(position) { self.get_input(position).map(Some) } else { Ok(None) }
    }

    pub fn get_node(&self, position: usize) -> Result<Node<'g>> {
        Ok(self.get_input(position)?.node)
    }

    /// Returns the elements of an integer input, or `None` if they depend on data.
    pub fn find_sizes(&self, position: usize) -> Result<Option<Vec<Size<'g>>>> {
        if self.get_input_tensor(position)?.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let binding = self.get_binding(position)?;
        let (Binding::Value(id) | Binding::Sizes(id)) = binding else { return Ok(None) };
        let values = self.graph.get_node(id).get_constant();
        let values = values.filter(|values| values.element_count() <= MAX_LIST_LENGTH);
        let Some(numbers) = values.and_then(|values| values.to_ints()) else { return Ok(None) };
        self.graph.charge(numbers.len(), size_of::<Size<'_>>())?;
        let decode = |&number: &i64| match binding {
            Binding::Sizes(_) => self.scope.importer.decode_size(number),
            // No size reaches these bounds, and sums of them do not overflow.
            _ => Size::Static(number.clamp(-1 << 48, 1 << 48)),
        };
        Ok(Some(numbers.iter().map(decode).collect()))
    }

    /// Returns the elements of an integer input that depend on no data, but may on dynamic sizes.
    pub fn get_sizes(&self, position: usize) -> Result<Vec<Size<'g>>> {
        self.find_sizes(position)?.ok_or_else(|| {
            self.graph.fail(format_args!("input {position} must be a constant list of integers"))
        })
    }

    /// Returns the elements of a constant integer input.
    pub fn get_ints(&self, position: usize) -> Result<Vec<i64>> {
        let mut ints = Vec::new();
        for size in self.get_sizes(position)? {
            ints.push(self.graph.require_static(size)?);
        }
        Ok(ints)
    }

    /// Returns the only element of a constant integer input.
    pub fn get_int(&self, position: usize) -> Result<i64> {
        let ints = self.get_ints(position)?;
        ensure!(self.graph, ints.len() == 1, "input {position} must have one element");
        Ok(ints[0])
    }

    /// Reads an `i32` option. This and the other options are zero if they are absent or unreadable.
    pub fn read_int(&self, field: Field) -> i64 {
        self.graph.check(self.record.options.read_u32(field)).map_or(0, |bits| (bits as i32).into())
    }

    pub fn read_float(&self, field: Field) -> f64 {
        f32::from_bits(self.read_int(field) as u32).into()
    }

    pub fn read_enum(&self, field: Field) -> u8 {
        self.graph.check(self.record.options.read_u8(field)).unwrap_or(0)
    }

    pub fn read_flag(&self, field: Field) -> bool {
        self.read_enum(field) != 0
    }

    /// Reads an option whose default is true.
    pub fn read_flag_or_true(&self, field: Field) -> bool {
        !self.record.options.has(field) || self.read_flag(field)
    }

    pub fn get_output_index(&self, position: usize) -> Result<usize> {
        let index = self.record.outputs.get(position).copied();
        index.ok_or_else(|| self.graph.fail(format_args!("output {position} is missing")))
    }

    /// Returns the declaration of the first output.
    pub fn get_output(&self) -> Result<&'g Tensor<'g>> {
        Ok(&self.scope.subgraph.tensors[self.get_output_index(0)?])
    }

    pub fn get_output_element(&self) -> Result<Type> {
        self.scope.importer.get_element(self.get_output()?)
    }

    /// Binds the first output.
    pub fn bind(&self, value: Node<'_>) -> Result {
        self.bind_at(0, value)
    }

    pub fn bind_at(&self, position: usize, value: Node<'_>) -> Result {
        self.graph.check_status()?;
        self.scope.assign(self.get_output_index(position)?, value)
    }

    /// Stores the next `state` of a recurrent operator in its input `position`.
    pub fn write_state(&self, position: usize, state: Node<'_>) -> Result {
        let is_variable = self.get_input_tensor(position)?.is_variable;
        if is_variable { self.scope.assign(self.get_input_index(position)?, state) } else { Ok(()) }
    }
}

/// Converts a value as it is computed to the type that `tensor` has outside the model, or back.
pub fn convert_at_boundary<'g>(value: Node<'g>, tensor: &Tensor<'_>) -> Node<'g> {
    if tensor.get_offset() == 0 { value } else { value.toggle_unsigned() }
}

/// Returns the element type that `tensor` has outside the model, if it is computed as `element`.
pub fn get_boundary_element(tensor: &Tensor<'_>, element: Type) -> Type {
    if tensor.get_offset() == 0 { element } else { Type::U8 }
}
