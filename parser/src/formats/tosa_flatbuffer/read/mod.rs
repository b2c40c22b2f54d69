//! Imports a `.tosa` file as a module with one function, `main`.

mod order;
mod prerelease;
mod tensors;

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::ops::{AttrDef, Presence};
use tosa_dialect::{
    Attr, Attrs, BlockId, DataError, DenseElements, Diagnostic, InsertionPoint, Loc, Location,
    Module, Name, NewOp, Op, OpKind, Type, Value, ValueId,
};
use tosa_flatbuffer::{Field, File, Table};

use super::schema::{self, block, compatibility, graph, operator, region, version};
use super::{attrs, data};
use crate::Source;
use crate::result::Result;
use crate::upgrade::Upgrader;
use order::{Operator, sort_topologically};
use tensors::{Declaration, Declarations};

/// The budget cost per byte of constant data, which bounds constants to a few times the file size.
const DATA_COST: usize = 8;

pub(crate) fn read(source: &Source) -> Result<Module> {
    let file = File::new(source, ".tosa");
    let root = file.root()?;
    check_version(root.read_table(graph::VERSION)?)?;
    let features = root.read_table(graph::COMPATIBILITY)?.read_u64(compatibility::FEATURES)?;
    if features & !schema::KNOWN_FEATURES != 0 {
        return Err(Diagnostic::new(format!(
            "this .tosa file requires the unsupported feature bits {:#b}",
            features & !schema::KNOWN_FEATURES
        )));
    }
    let (mut blocks, mut first, mut all_blocks) = (HashMap::default(), None, Vec::new());
    for region in root.read_tables(graph::REGIONS)? {
        for (index, block) in region.read_tables(region::BLOCKS)?.into_iter().enumerate() {
            first.get_or_insert(block);
            all_blocks.push(block);
            blocks.entry(block.read_string(block::NAME)?).or_insert(block);
            if index == 0 {
                blocks.insert(region.read_string(region::NAME)?, block);
            }
        }
    }
    prerelease::check_schema(root, &all_blocks)?;
    let main = blocks.get(schema::MAIN).copied().or(first);
    let mut reader = Reader {
        file: &file,
        module: Module::new(),
        blocks,
        constants: HashMap::default(),
        variables: HashSet::default(),
    };
    reader
        .read_function(main.ok_or_else(|| file.malformed_file_error("the graph has no blocks"))?)?;
    Ok(reader.module)
}

fn check_version(table: Table<'_>) -> Result<()> {
    if !table.has(version::MAJOR) {
        return Err(table.file.malformed_file_error("the major version is missing"));
    }
    match (table.read_u32(version::MAJOR)?, table.read_u32(version::MINOR)?) {
        (1, 0 | 1) => Ok(()),
        (major, minor) => Err(Diagnostic::new(format!(
            "this .tosa file has version {major}.{minor}; only 1.0 and 1.1 are supported"
        ))),
    }
}

struct Reader<'b> {
    file: &'b File<'b>,
    module: Module,
    /// Blocks by name. The first block of each region is also listed under the region's name.
    blocks: HashMap<&'b str, Table<'b>>,
    /// The constants decoded so far, by file offset and type.
    constants: HashMap<(usize, Type), DenseElements>,
    variables: HashSet<&'b str>,
}

/// The state of the block being read.
struct Scope<'b> {
    block: BlockId,
    depth: usize,
    declarations: Declarations<'b>,
    values: HashMap<&'b str, ValueId>,
}

impl<'b> Scope<'b> {
    fn define(&mut self, name: &'b str, value: ValueId) -> Result<()> {
        match self.values.insert(name, value) {
            None => Ok(()),
            Some(_) => Err(Diagnostic::new(format!("the tensor '{name}' is defined twice"))),
        }
    }
}

/// Returns a location that identifies the tensor `name` in diagnostics.
fn create_name_location(name: &str) -> Location {
    Location { offset: None, loc: Some(Arc::new(Loc::Name(name.as_bytes().into(), None))) }
}

impl<'b> Reader<'b> {
    fn read_function(&mut self, main: Table<'b>) -> Result<()> {
        let body = self.read_block(main, OpKind::Return, 0)?;
        let block = self.module.block(body);
        let results = block.last().into_iter().flat_map(Op::operands).map(Value::ty).collect();
        let ty = Type::function(block.arguments().map(Value::ty).collect(), results);
        let mut function = NewOp::new(OpKind::Func)
            .attr(Name::SymName, Attr::string(schema::MAIN))
            .attr(Name::FunctionType, ty)
            .body(body);
        for (field, attr) in [(block::INPUTS, Name::ArgAttrs), (block::OUTPUTS, Name::ResAttrs)] {
            let entry = |name| Attrs::new([(Name::TensorName, Attr::string(name))]).into();
            let entries: Arc<[Attr]> = main.read_strings(field)?.into_iter().map(entry).collect();
            if !entries.is_empty() {
                function = function.attr(attr, Attr::Array(entries));
            }
        }
        self.module.insert(InsertionPoint::End(self.module.body().id()), function);
        Ok(())
    }

    fn read_block(
        &mut self,
        table: Table<'b>,
        terminator: OpKind,
        depth: usize,
    ) -> Result<BlockId> {
        if depth > MAX_NESTING {
            let limit =
                format!("regions are recursive, or nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::new(limit));
        }
        let block = self.module.create_block([]);
        let mut scope = Scope {
            block,
            depth,
            declarations: Declarations::read(table)?,
            values: HashMap::default(),
        };
        for name in table.read_strings(block::INPUTS)? {
            let argument = self.module.add_argument(
                block,
                scope.declarations.require(name)?.ty,
                create_name_location(name),
            );
            // A region that receives one tensor twice may list it twice.
            scope.values.entry(name).or_insert(argument);
        }
        for operator in sort_topologically(table, &scope.declarations)? {
            self.read_operator(&operator, &mut scope)?;
        }
        let results = self.resolve_operands(&table.read_strings(block::OUTPUTS)?, &mut scope)?;
        self.module.insert(InsertionPoint::End(block), NewOp::new(terminator).operands(results));
        Ok(block)
    }

    fn read_operator(&mut self, operator: &Operator<'b>, scope: &mut Scope<'b>) -> Result<()> {
        let Operator { table, inputs, outputs } = operator;
        let number = table.read_u32(operator::OP)?;
        let kind = schema::OPERATORS.get(number).ok_or_else(|| {
            Diagnostic::new(format!("the file uses operator number {number}, which is unknown"))
        })?;
        let operands = self.resolve_operands(inputs, scope)?;
        let names_variable = |name: &&str| scope.declarations.is_variable(name);
        let is_variable_access = inputs.iter().chain(outputs).any(names_variable);
        match (kind, &operands[..], &outputs[..]) {
            (OpKind::Variable, ..) => return Ok(()),
            (OpKind::Const | OpKind::ConstShape, [], [name]) => {
                return if is_variable_access {
                    Ok(())
                } else {
                    self.read_constant(name, scope).map(drop)
                };
            }
            (OpKind::Identity | OpKind::VariableRead | OpKind::VariableWrite, [value], [name])
                if is_variable_access =>
            {
                return self.assign(name, *value, scope);
            }
            _ => {}
        }

        let fields = read_attribute_table(*table, kind, number)?;
        let element =
            operands.first().map_or(Type::I8, |&first| self.module.value(first).element());
        let types = outputs.iter().map(|name| Ok(scope.declarations.require(name)?.ty));
        let mut new = NewOp::new(kind)
            .operands(operands)
            .results(types.collect::<Result<Vec<_>>>()?)
            .attrs(attrs::read(kind, fields, element)?)
            .location(outputs.first().map(|name| create_name_location(name)).unwrap_or_default());
        for field in 0..kind.def().regions.len() as Field {
            let name = fields.read_string(field)?;
            let missing = || Diagnostic::new(format!("the file has no region '{name}'"));
            let table = *self.blocks.get(name).ok_or_else(missing)?;
            new = new.body(self.read_block(table, OpKind::Yield, scope.depth + 1)?);
        }
        if kind == OpKind::Cast && fields.read_bool(0)? {
            new = new.attr(Name::InputUnsigned, true);
        }
        use OpKind::{Cast, Gather, ReshapeBlockScaled, RowGatherBlockScaled, Scatter};
        let op = if matches!(
            kind,
            Cast | Gather | ReshapeBlockScaled | RowGatherBlockScaled | Scatter
        ) {
            Upgrader::default().append(&mut self.module, scope.block, kind.into(), new)?
        } else {
            self.module.insert(InsertionPoint::End(scope.block), new)
        };
        let mut results = outputs.iter().zip(self.module.op(op).result_ids());
        results.try_for_each(|(name, result)| self.assign(name, result, scope))
    }

    fn resolve_operands(
        &mut self,
        names: &[&'b str],
        scope: &mut Scope<'b>,
    ) -> Result<Vec<ValueId>> {
        names.iter().map(|name| self.resolve_operand(name, scope)).collect()
    }

    fn resolve_operand(&mut self, name: &'b str, scope: &mut Scope<'b>) -> Result<ValueId> {
        if let Some(&value) = scope.values.get(name) {
            return Ok(value);
        }
        let declaration = scope.declarations.require(name)?;
        if let Some(read) = self.create_variable_access(OpKind::VariableRead, declaration)? {
            Ok(self
                .module
                .insert_value(InsertionPoint::End(scope.block), read.result(declaration.ty)))
        } else if declaration.data.is_empty() {
            Err(Diagnostic::new(format!(
                "the tensor '{name}' is used before an operator defines it"
            )))
        } else {
            self.read_constant(name, scope)
        }
    }

    /// Binds the tensor `name` to `value`, or emits a write if `name` is a variable.
    fn assign(&mut self, name: &'b str, value: ValueId, scope: &mut Scope<'b>) -> Result<()> {
        match self
            .create_variable_access(OpKind::VariableWrite, scope.declarations.require(name)?)?
        {
            Some(write) => {
                _ = self.module.insert(InsertionPoint::End(scope.block), write.operands([value]))
            }
            None => scope.define(name, value)?,
        }
        Ok(())
    }

    /// If `declaration` is a variable, returns a `kind` op without operands or results that
    /// accesses it. The first access also creates the `tosa.variable`.
    fn create_variable_access(
        &mut self,
        kind: OpKind,
        declaration: &Declaration<'b>,
    ) -> Result<Option<NewOp>> {
        let Some(name) = declaration.variable else { return Ok(None) };
        if self.variables.insert(name) {
            let initial = (!declaration.data.is_empty()).then(|| self.read_data(name, declaration));
            let variable = NewOp::variable(name, declaration.ty, initial.transpose()?);
            self.module.insert(
                InsertionPoint::End(self.module.body().id()),
                variable.location(create_name_location(name)),
            );
        }
        Ok(Some(
            NewOp::new(kind)
                .attr(Name::Name, Attr::string(name))
                .location(create_name_location(name)),
        ))
    }

    fn read_constant(&mut self, name: &'b str, scope: &mut Scope<'b>) -> Result<ValueId> {
        let declaration = scope.declarations.require(name)?;
        let kind = if declaration.ty.is_tensor() { OpKind::Const } else { OpKind::ConstShape };
        let new = NewOp::new(kind)
            .result(declaration.ty)
            .attr(Name::Values, self.read_data(name, declaration)?);
        let value = self.module.insert_value(
            InsertionPoint::End(scope.block),
            new.location(create_name_location(name)),
        );
        scope.define(name, value).map(|()| value)
    }

    fn read_data(&mut self, name: &str, declaration: &Declaration<'b>) -> Result<DenseElements> {
        let (ty, range) = (declaration.ty.constant_type(), declaration.data.clone());
        let (Type::BlockScaled(value, _), Some([value_type, scale_type])) =
            (ty.element(), ty.split_block_scaled())
        else {
            return self.read_elements(name, ty, range);
        };
        let values = self.read_elements(name, value_type, range)?;
        // The scales are copied for each constant, even if several share them.
        self.file.charge(declaration.scales.len().saturating_mul(DATA_COST))?;
        let scales = self.read_elements(name, scale_type, declaration.scales.clone())?.load();
        let scales = scales.map_err(|error| create_data_error(name, &error))?;
        Ok(values.with_type(ty.with_element(Type::with_block_scales(value, scales.to_vec()))))
    }

    fn read_elements(
        &mut self,
        name: &str,
        ty: Type,
        range: Range<usize>,
    ) -> Result<DenseElements> {
        if let Some(cached) = self.constants.get(&(range.start, ty)) {
            return Ok(cached.clone());
        }
        self.file.charge_read(&range)?;
        self.file.charge(range.len().saturating_mul(DATA_COST))?;
        let span = self.file.source.get_raw_span(range.clone());
        let values = data::decode(ty, span).map_err(|error| create_data_error(name, &error))?;
        self.constants.insert((range.start, ty), values.clone());
        Ok(values)
    }
}

fn create_data_error(name: &str, error: &DataError) -> Diagnostic {
    Diagnostic::new(format!("in the tensor '{name}', {error}"))
}

/// Returns the attribute table of `operator`. It may be absent if no attribute is required.
fn read_attribute_table(operator: Table<'_>, kind: OpKind, number: u32) -> Result<Table<'_>> {
    let is_required = |(_, attr): (Field, AttrDef)| matches!(attr.presence, Presence::Required);
    if u32::from(operator.read_u8(operator::ATTRIBUTE_TAG)?) == number {
        operator.read_table(operator::ATTRIBUTE)
    } else if schema::list_attribute_fields(kind).any(is_required) {
        Err(operator
            .file
            .malformed_file_error(format!("a '{}' has no attribute table", kind.name())))
    } else {
        Ok(Table::empty(operator.file))
    }
}
