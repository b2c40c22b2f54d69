//! Exports a function as a `.tosa` file.

mod implicit;
mod tensors;
mod writer;

use std::collections::hash_map::Entry;

use flatbuffers::FlatBufferBuilder;
use foldhash::{HashMap, HashSet};
use tosa_dialect::{Block, DenseElements, Op, OpKind, SpecVersion, SymbolTable, Type, Value};

use super::encode::{self, FieldValue, Offset};
use super::schema::{self, block, compatibility, graph, region, version};
use super::{attrs, data};
use crate::result::Result;
use crate::source::TOSA_IDENTIFIER;
use implicit::{find_captured_values, resolve_dynamic_sizes};
use writer::{BlockTables, MAX_BYTES, Writer, is_variable_access};

/// Serializes the verified `function` as a `.tosa` file.
///
/// The format has no calls, unsigned integers or `f64`, so `function` must not contain them.
/// Quantized types are written as their storage types. The version is 1.0, or the 1.1 draft if the
/// function uses ops or types of that draft.
pub fn to_flatbuffer(function: Op<'_>) -> Result<Vec<u8>> {
    let Some(body) = function.blocks().next() else { return Err(function.error("has no body")) };
    let sizes = function.walk().filter_map(|op| data::compute_byte_size(op.constant()?.ty()).ok());
    // A constant over the limit is rejected before it is written, so it needs no capacity.
    let capacity = sizes.filter(|&size| size <= MAX_BYTES).fold(1 << 20, usize::saturating_add);
    let mut writer = Writer {
        out: FlatBufferBuilder::with_capacity(capacity.min(MAX_BYTES)),
        symbols: SymbolTable::new(function.module()),
        names: HashMap::default(),
        variables: HashMap::default(),
        used_names: HashSet::default(),
        data: HashMap::default(),
        copied_outputs: Vec::new(),
        regions: Vec::new(),
        is_draft: false,
        features: 0,
    };
    writer.name_inputs_and_outputs(function, body);
    let main = writer.write_string(schema::MAIN);
    writer.write_region(function, body, main, &[], false)?;
    Ok(writer.finish())
}

impl<'m> Writer<'m> {
    fn finish(mut self) -> Vec<u8> {
        let numbers = [
            (version::MAJOR, FieldValue::U32(1)),
            (version::MINOR, FieldValue::U32(self.is_draft.into())),
            (version::PATCH, FieldValue::U32(0)),
            (version::DRAFT, FieldValue::U8(self.is_draft.into())),
        ];
        let version = encode::write_table(&mut self.out, &numbers);
        // The entry region was written last, but must be listed first.
        self.regions.reverse();
        let regions = self.out.create_vector(&self.regions).into();
        let mut fields = vec![(graph::VERSION, version.into()), (graph::REGIONS, regions)];
        if self.features != 0 {
            let features = [(compatibility::FEATURES, FieldValue::U64(self.features))];
            fields
                .push((graph::COMPATIBILITY, encode::write_table(&mut self.out, &features).into()));
        }
        let root = encode::write_table(&mut self.out, &fields);
        self.out.finish(root, Some(TOSA_IDENTIFIER));
        let (mut bytes, start) = self.out.collapse();
        bytes.drain(..start);
        bytes
    }

    /// Assigns the function's argument and result names to the graph's inputs and outputs.
    fn name_inputs_and_outputs(&mut self, function: Op<'m>, body: Block<'m>) {
        let inputs = function.input_names();
        for (argument, name) in body.arguments().zip(&inputs) {
            let name = self.write_unique_name(name.clone());
            self.names.insert(argument.id(), name);
        }
        let results = body.last().into_iter().flat_map(Op::operands);
        for (position, (result, name)) in results.zip(function.output_names()).enumerate() {
            if result.producer().is_none() && inputs[result.position()] == name {
                continue;
            }
            let name = self.write_unique_name(name);
            match self.names.entry(result.id()) {
                Entry::Vacant(entry) => _ = entry.insert(name),
                Entry::Occupied(_) if result.ty().is_tensor() => {
                    self.copied_outputs.push((position, name));
                }
                Entry::Occupied(_) => {}
            }
        }
    }

    /// Writes a region of `owner`. The values in `captured` become additional inputs and, if
    /// `yields_captured`, additional outputs.
    fn write_region(
        &mut self,
        owner: Op<'m>,
        body: Block<'m>,
        name: Offset,
        captured: &[Value<'m>],
        yields_captured: bool,
    ) -> Result<()> {
        let mut tables = BlockTables::default();
        let inputs = body.arguments().chain(captured.iter().copied());
        let inputs = self.declare_all(owner, inputs, &mut tables)?;
        if owner.kind() == OpKind::Func {
            // The graph declares every variable, even one that only its regions use.
            for access in owner.walk().filter(|op| is_variable_access(op.kind())) {
                self.declare_variable(access, &mut tables)?;
            }
        }
        let mut outputs = Vec::new();
        for op in body.ops() {
            if Some(op) == body.terminator() {
                outputs = self.write_operands(op, &mut tables)?;
            } else if op.constant().is_none() {
                self.write_op(op, &mut tables)?;
            }
        }
        if let Some(terminator) =
            body.terminator().filter(|terminator| terminator.kind() == OpKind::Return)
        {
            for (position, name) in std::mem::take(&mut self.copied_outputs) {
                self.declare(
                    terminator,
                    name,
                    terminator.operand(position).ty(),
                    &[],
                    &mut tables,
                )?;
                let original = std::mem::replace(&mut outputs[position], name);
                self.write_operator(OpKind::Identity, &[], [&[original], &[name]], &mut tables);
            }
        }
        if yields_captured {
            outputs.extend(&inputs[body.arguments().len()..]);
        }
        let vectors = [
            (block::OPERATORS, &tables.operators),
            (block::TENSORS, &tables.tensors),
            (block::SHAPES, &tables.shapes),
            (block::INPUTS, &inputs),
            (block::OUTPUTS, &outputs),
        ];
        let mut fields =
            vectors.map(|(field, items)| (field, self.out.create_vector(items).into())).to_vec();
        fields.push((block::NAME, name.into()));
        let block = encode::write_table(&mut self.out, &fields);
        let blocks = self.out.create_vector(&[block]).into();
        let region = encode::write_table(
            &mut self.out,
            &[(region::NAME, name.into()), (region::BLOCKS, blocks)],
        );
        self.regions.push(region);
        Ok(())
    }

    fn write_op(&mut self, op: Op<'m>, tables: &mut BlockTables<'m>) -> Result<()> {
        self.check_size_limit(op, 0)?;
        let mut inputs = self.write_operands(op, tables)?;
        let mut outputs = self.declare_all(op, op.results(), tables)?;
        let kind = if op.kind() == OpKind::TensorCast { OpKind::Identity } else { op.kind() };
        if schema::OPERATORS.find_number(kind).is_none() {
            return Err(op.error("cannot be represented in a .tosa file"));
        }
        let table = op.def().types;
        self.is_draft |= table.matching(op).map_or_else(
            || table.find_sets(op).next().is_some(),
            |row| row.requirements.version > SpecVersion::V1_0,
        );
        let mut fields = attrs::write(&mut self.out, op, kind)?;
        match kind {
            OpKind::VariableRead => inputs.push(self.declare_variable(op, tables)?),
            OpKind::VariableWrite => outputs.push(self.declare_variable(op, tables)?),
            OpKind::CondIf | OpKind::WhileLoop => {
                let (captured, is_loop) = (find_captured_values(op)?, kind == OpKind::WhileLoop);
                for (field, body) in (0..).zip(op.blocks()) {
                    let name = self.write_unique_name(format!(
                        "{}_{}",
                        op.def().regions[usize::from(field)],
                        self.used_names.len()
                    ));
                    self.write_region(op, body, name, &captured, is_loop && field == 1)?;
                    fields.push((field, name.into()));
                }
                for value in captured {
                    inputs.push(self.get_value_name(value));
                    if is_loop {
                        let name = self.write_numbered_name();
                        self.declare(op, name, value.ty(), &[], tables)?;
                        outputs.push(name);
                    }
                }
            }
            _ => {}
        }
        self.write_operator(kind, &fields, [&inputs, &outputs], tables);
        Ok(())
    }

    /// Returns the operand names of `op`. A constant is written once in each block that uses it.
    fn write_operands(&mut self, op: Op<'m>, tables: &mut BlockTables<'m>) -> Result<Vec<Offset>> {
        let mut names = Vec::new();
        for (index, operand) in op.operands().enumerate() {
            if let Some(sizes) = resolve_dynamic_sizes(op, index) {
                let name = self.write_numbered_name();
                self.write_constant(
                    op,
                    name,
                    operand.ty(),
                    &DenseElements::vector(&sizes, Type::Index),
                    tables,
                )?;
                names.push(name);
                continue;
            }
            let name = self.get_value_name(operand);
            if let Some((source, values)) = operand.producer().zip(operand.constant())
                && tables.constants.insert(operand.id())
            {
                self.write_constant(source, name, operand.ty(), values, tables)?;
            }
            names.push(name);
        }
        Ok(names)
    }
}
