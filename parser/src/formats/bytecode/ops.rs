//! Reads ops, regions and blocks.

use std::ops::Range;
use std::sync::Arc;

use smallvec::smallvec;
use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::{
    Attr, Attrs, BlockId, Diagnostic, Location, Module, NewOp, OpKind, Region, UnregisteredOp,
    ValueId,
};

use super::cursor::Cursor;
use super::decoder::{Decoder, undecodable_error};
use super::properties::Layouts;
use super::sections::{Section, Sections, read_nested_section, version};
use super::tables::Tables;
use crate::formats::op_names;
use crate::result::Result;
use crate::upgrade::{OpName, Upgrader};
use crate::{Options, Source};

/// The bits that say which parts an op has.
mod has {
    pub const ATTRS: u8 = 1;
    pub const RESULTS: u8 = 1 << 1;
    pub const OPERANDS: u8 = 1 << 2;
    pub const SUCCESSORS: u8 = 1 << 3;
    pub const REGIONS: u8 = 1 << 4;
    pub const USE_LIST_ORDERS: u8 = 1 << 5;
    pub const PROPERTIES: u8 = 1 << 6;
}

pub(crate) fn read(source: &Source, options: &Options) -> Result<Module> {
    let sections = Sections::read(source)?;
    let tables = Tables::read(source, &sections)?;
    let mut cursor = Cursor::load(source, sections.require(Section::Ops)?)?;
    let mut reader = Reader {
        options,
        decoder: Decoder::new(source, &sections, &tables)?,
        sections: &sections,
        module: Module::new(),
        upgrader: Upgrader::new(options.strict),
        op_infos: tables.op_names.iter().map(|_| None).collect(),
        decoded_properties: vec![None; tables.properties.len()],
        values: Vec::new(),
        scope_start: 0,
        max_value_count: cursor.rest().len(),
        region_depth: 0,
    };
    reader.read_block(&mut cursor, reader.module.body().id(), &mut (0..0))?;
    reader.upgrader.finish(&mut reader.module, options.strict)?;
    Ok(reader.module)
}

/// What an op name stands for.
struct OpInfo {
    name: String,
    op_name: OpName,
    layouts: Layouts,
}

struct Reader<'t, 's> {
    options: &'t Options,
    sections: &'t Sections,
    decoder: Decoder<'t, 's>,
    module: Module,
    upgrader: Upgrader,
    /// For each op name that has been used.
    op_infos: Vec<Option<OpInfo>>,
    /// For each entry of the properties, the op name that it was last decoded for, and the result.
    decoded_properties: Vec<Option<(usize, Attrs)>>,
    /// The values of the enclosing regions. A region reserves its entries before it defines them.
    values: Vec<Option<ValueId>>,
    /// The index in `values` from which the innermost isolated op numbers its values.
    scope_start: usize,
    /// Each value takes at least one byte.
    max_value_count: usize,
    region_depth: usize,
}

impl<'s> Reader<'_, 's> {
    fn read_region(&mut self, cursor: &mut Cursor<'s>) -> Result<Region> {
        match cursor.read_index()? {
            0 => return Ok(Region::new()),
            1 => {}
            _ => {
                return Err(Diagnostic::new(
                    "a region may have only one block, as TOSA has no branches",
                ));
            }
        }
        let (start, count) = (self.values.len(), cursor.read_count()?);
        if start + count > self.max_value_count {
            return Err(cursor.error("a region has too many values"));
        } else if self.region_depth == MAX_NESTING {
            return Err(Diagnostic::new(format!(
                "regions are nested over {MAX_NESTING} levels deep"
            )));
        }
        self.values.resize(start + count, None);
        let (block, mut undefined) = (self.module.create_block([]), start..start + count);
        self.region_depth += 1;
        self.read_block(cursor, block, &mut undefined)?;
        self.region_depth -= 1;
        self.values.truncate(start);
        match undefined.len() {
            0 => Ok(smallvec![block]),
            missing => Err(cursor.error(format_args!("a region lacks {missing} of its values"))),
        }
    }

    /// Reads the arguments and ops of `block`. `undefined` holds the indices in `values` that its
    /// region has yet to define.
    fn read_block(
        &mut self,
        cursor: &mut Cursor<'s>,
        block: BlockId,
        undefined: &mut Range<usize>,
    ) -> Result<()> {
        let (op_count, has_arguments) = cursor.read_flagged()?;
        if has_arguments {
            let (count, file_version) = (cursor.read_count()?, self.sections.version);
            let has_flags = file_version >= version::OPTIONAL_ARGUMENT_LOCATIONS;
            for _ in 0..count {
                let (ty, has_loc) = cursor.read_flagged_if(has_flags)?;
                let ty = self.decoder.get_type(ty, cursor)?;
                let loc =
                    (has_loc || !has_flags).then(|| self.decoder.read_loc(cursor)).transpose()?;
                let argument = self.module.add_argument(block, ty, Location { offset: None, loc });
                self.define_value(argument, undefined, cursor)?;
            }
            if file_version >= version::USE_LIST_ORDERS && cursor.read_byte()? != 0 {
                skip_use_list_orders(cursor, count)?;
            }
        }
        for _ in 0..op_count {
            let (op_name, op) = self.read_op(cursor)?;
            let op = self.upgrader.append(&mut self.module, block, op_name, op)?;
            for result in self.module.op(op).result_ids() {
                self.define_value(result, undefined, cursor)?;
            }
        }
        Ok(())
    }

    fn define_value(
        &mut self,
        value: ValueId,
        undefined: &mut Range<usize>,
        cursor: &Cursor<'_>,
    ) -> Result<()> {
        let index = undefined.next().ok_or_else(|| cursor.error("a region has too many values"))?;
        self.values[index] = Some(value);
        Ok(())
    }

    fn read_op(&mut self, cursor: &mut Cursor<'s>) -> Result<(OpName, NewOp)> {
        let (name_index, parts) = (cursor.read_index()?, cursor.read_byte()?);
        let op_name = self.resolve_op_name(name_index, cursor)?;
        let mut op = NewOp::new(op_name.kind);
        op.location.loc = Some(self.decoder.read_op_loc(cursor)?);
        if parts & has::ATTRS != 0 {
            let Attr::Dict(attrs) = self.decoder.read_attr(cursor)? else {
                return Err(cursor.error("expected a dictionary"));
            };
            op.attrs = attrs;
        }
        let properties = (parts & has::PROPERTIES != 0).then(|| cursor.read_index()).transpose()?;
        if op.kind == OpKind::Unregistered {
            op.unregistered = Some(self.decode_unregistered(name_index, properties, cursor)?);
        } else if let Some(index) = properties {
            op.attrs = Attrs::merge(op.attrs, self.decode_properties(name_index, index, cursor)?);
        }
        if parts & has::RESULTS != 0 {
            for _ in 0..cursor.read_count()? {
                op.results.push(self.decoder.read_type(cursor)?);
            }
        }
        if parts & has::OPERANDS != 0 {
            for _ in 0..cursor.read_count()? {
                let index = cursor.read_index()?;
                let value = cursor.look_up(&self.values[self.scope_start..], index, "value")?;
                op.operands.push(
                    value.ok_or_else(|| cursor.error("a value is used before its definition"))?,
                );
            }
        }
        if parts & has::SUCCESSORS != 0 {
            return Err(Diagnostic::new("an op cannot have successors, as TOSA has no branches"));
        }
        if parts & has::USE_LIST_ORDERS != 0 {
            skip_use_list_orders(cursor, op.results.len())?;
        }
        if parts & has::REGIONS != 0 {
            op.regions = self.read_regions(cursor)?;
        }
        Ok((op_name, op))
    }

    fn read_regions(&mut self, cursor: &mut Cursor<'s>) -> Result<Vec<Region>> {
        let (count, is_isolated) = cursor.read_flagged()?;
        let outer_start = self.scope_start;
        if is_isolated {
            self.scope_start = self.values.len();
        }
        let cursor = match is_isolated && self.sections.version >= version::REGION_SECTIONS {
            true => &mut read_nested_section(cursor, Section::Ops)?,
            false => cursor,
        };
        let regions = (0..count).map(|_| self.read_region(cursor)).collect();
        self.scope_start = outer_start;
        regions
    }

    fn resolve_op_name(&mut self, index: usize, cursor: &Cursor<'_>) -> Result<OpName> {
        if let Some(info) = cursor.look_up(&self.op_infos, index, "op name")? {
            return Ok(info.op_name);
        }
        let entry = &self.decoder.tables.op_names[index];
        let name = [entry.dialect, entry.name].map(String::from_utf8_lossy).join(".");
        self.decoder.count_copy(name.as_bytes())?;
        let op_name = op_names::resolve(&name, true, self.options).map_err(Diagnostic::new)?;
        let layouts = Layouts::new(&name, op_name.kind, &self.sections.producer);
        Ok(self.op_infos[index].insert(OpInfo { name, op_name, layouts }).op_name)
    }

    /// Returns the inherent attributes in the properties at `index`, of an op that has a definition.
    fn decode_properties(
        &mut self,
        name_index: usize,
        index: usize,
        cursor: &Cursor<'_>,
    ) -> Result<Attrs> {
        if let Some((cached_name, attrs)) =
            cursor.look_up(&self.decoded_properties, index, "property list")?
            && *cached_name == name_index
        {
            return Ok(attrs.clone());
        }
        let info = self.op_infos[name_index].as_ref().expect("the op name is resolved");
        let mut properties = self.decoder.tables.properties[index];
        let attrs = match self.decoder.tables.op_names[name_index].was_registered {
            true => info.layouts.decode(&mut self.decoder, properties)?,
            false => self.decoder.read_attr(&mut properties)?.as_dict().cloned(),
        };
        let attrs = attrs.ok_or_else(|| {
            let (name, producer) = (&info.name, &self.sections.producer);
            undecodable_error(format_args!(
                "the attributes of '{name}' as '{producer}' writes them"
            ))
        })?;
        self.decoded_properties[index] = Some((name_index, attrs.clone()));
        Ok(attrs)
    }

    fn decode_unregistered(
        &mut self,
        name_index: usize,
        properties: Option<usize>,
        cursor: &Cursor<'_>,
    ) -> Result<Arc<UnregisteredOp>> {
        let tables = self.decoder.tables;
        let name =
            self.op_infos[name_index].as_ref().expect("the op name is resolved").name.clone();
        self.decoder.count_copy(name.as_bytes())?;
        let properties = match properties {
            None => None,
            Some(_) if tables.op_names[name_index].was_registered => {
                let dialect = String::from_utf8_lossy(tables.op_names[name_index].dialect);
                return Err(undecodable_error(format_args!(
                    "the op '{name}' of the dialect '{dialect}'"
                )));
            }
            Some(index) => {
                let mut properties = *cursor.look_up(&tables.properties, index, "property list")?;
                Some(self.decoder.read_attr(&mut properties)?)
            }
        };
        Ok(Arc::new(UnregisteredOp { name, properties }))
    }
}

/// Skips the order of the uses of some of `value_count` values, which affects no result.
fn skip_use_list_orders(cursor: &mut Cursor<'_>, value_count: usize) -> Result<()> {
    let has_positions = value_count > 1;
    for _ in 0..if has_positions { cursor.read_count()? } else { 1 } {
        if has_positions {
            cursor.read_index()?;
        }
        for _ in 0..cursor.read_flagged()?.0 {
            cursor.read_index()?;
        }
    }
    Ok(())
}
