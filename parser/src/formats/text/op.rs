//! Parses the syntax that all ops share, and the generic form.

use std::sync::Arc;

use smallvec::SmallVec;
use tosa_dialect::ops::Presence;
use tosa_dialect::suggest::find_closest_name;
use tosa_dialect::{
    Attrs, BlockId, Diagnostic, Location, Name, NewOp, OpId, OpKind, UnregisteredOp,
};

use super::grammar::Rule;
use super::pending_op::{OperandNames, PendingOp};
use super::reader::Reader;
use crate::formats::op_names;
use crate::result::Result;
use crate::upgrade::OpName;

impl<'s> Reader<'_, 's> {
    /// Reads an op and appends it to `block`. `parent` is the kind of the op whose dialect is the
    /// default there.
    pub(super) fn read_op(&mut self, block: BlockId, parent: OpKind) -> Result<()> {
        let mut pending = match self.take_speculative_op() {
            Some(pending) => pending,
            None => self.read_pending_op(parent)?,
        };
        self.resolve_operands(&mut pending)?;
        self.pending_locations.extend(pending.location.map(|location| (pending.offset, location)));
        let op = self.upgrader.append(&mut self.module, block, pending.op_name, pending.op)?;
        self.check_unknown_attrs(op, &pending.properties)?;
        self.name_results(op, &pending.results)
    }

    /// Reads the text of an op, without resolving its operands.
    #[inline]
    pub(super) fn read_pending_op(&mut self, parent: OpKind) -> Result<PendingOp<'s>> {
        let (mut results, mut operand_names) = (SmallVec::new(), OperandNames::new());
        let (mut token, mut is_generic) = ("", false);
        self.op_start_cache.read(&mut self.cursor, |rule, text| match rule {
            Rule::result => results.push(text),
            Rule::operand => operand_names.push(text),
            Rule::operands_end => is_generic = true,
            _ => token = text,
        })?;
        let name = self.convert_name(token)?;
        let offset = self.cursor.offset_of(token);
        let op_name = self.resolve_op_name(offset, &name, is_generic, parent)?;
        let mut pending = PendingOp {
            op: NewOp::new(op_name.kind).location(Location::at(offset)),
            op_name,
            offset,
            results,
            operand_names,
            properties: Attrs::default(),
            operand_types: SmallVec::new(),
            location: None,
        };
        if is_generic {
            self.read_generic(&name, parent, &mut pending)?;
        } else {
            self.read_custom(&mut pending)?;
        }
        pending.location = self.read_optional_location()?;
        Ok(pending)
    }

    /// Handles attributes that the `OpDef` does not list. A likely misspelling of a missing
    /// attribute is an error. Others are kept, except that unknown `properties` are dropped, as in
    /// MLIR.
    #[inline]
    fn check_unknown_attrs(&mut self, id: OpId, properties: &Attrs) -> Result<()> {
        let op = self.module.op(id);
        let (def, attrs) = (op.def(), op.attrs());
        let mut unknown =
            attrs.iter().map(|entry| entry.0).filter(|&name| def.attr(name).is_none());
        if unknown.clone().next().is_none() {
            return Ok(());
        }
        let required =
            def.attrs.iter().filter(|attr_def| matches!(attr_def.presence, Presence::Required));
        let missing = required
            .filter(|attr_def| attrs.get(attr_def.name).is_none())
            .map(|attr_def| attr_def.name.as_str());
        let find_misspelling =
            |actual: Name| Some((actual, find_closest_name(actual.as_str(), missing.clone())?));
        if let Some((actual, suggestion)) = unknown.find_map(find_misspelling) {
            return Err(
                op.error(format_args!("has no attribute '{actual}'; did you mean '{suggestion}'?"))
            );
        }
        let is_property =
            |name: Name| properties.binary_search_by_key(&name.as_str(), |p| p.0.as_str()).is_ok();
        if !properties.is_empty() {
            let kept =
                attrs.iter().filter(|(name, _)| def.attr(*name).is_some() || !is_property(*name));
            self.module.set_attrs(id, kept.cloned().collect());
        }
        Ok(())
    }

    fn resolve_op_name(
        &self,
        offset: usize,
        name: &str,
        is_generic: bool,
        parent: OpKind,
    ) -> Result<OpName> {
        let full_name = match (name, parent) {
            _ if is_generic => name,
            ("module", OpKind::Module) => "builtin.module",
            ("return", OpKind::Func) => "func.return",
            ("call", OpKind::Func) => "func.call",
            ("unrealized_conversion_cast", _) => OpKind::UnrealizedConversionCast.name(),
            _ => name,
        };
        op_names::resolve(full_name, is_generic, self.options)
            .map_err(|message| Diagnostic::at(offset, message))
    }

    /// Reads `<{properties}> ({regions}) {attributes} : signature`.
    fn read_generic(
        &mut self,
        name: &str,
        parent: OpKind,
        pending: &mut PendingOp<'s>,
    ) -> Result<()> {
        let op = &mut pending.op;
        if self.cursor.peek("[") {
            let message = "an op cannot have successors, as TOSA has no branches";
            return Err(Diagnostic::at(self.cursor.position, message));
        }
        let (mut properties, mut inherent) = (None, Attrs::default());
        if self.cursor.eat("<") {
            match op.kind {
                OpKind::Unregistered => properties = Some(self.read_attribute()?),
                _ => inherent = self.read_optional_attrs()?,
            }
            self.cursor.expect(">")?;
        }
        if op.kind == OpKind::Unregistered {
            op.unregistered = Some(Arc::new(UnregisteredOp { name: name.to_owned(), properties }));
        }
        if self.cursor.eat("(") {
            // The generic form keeps the default dialect of the enclosing region.
            let dialect_owner =
                if matches!(op.kind, OpKind::Module | OpKind::Func) { op.kind } else { parent };
            while op.regions.is_empty() || self.cursor.eat(",") {
                op.regions.push(self.read_region_in_dialect(op.kind, dialect_owner, &[])?);
            }
            self.cursor.expect(")")?;
        }
        if inherent.iter().any(|entry| op.kind.def().attr(entry.0).is_none()) {
            pending.properties = inherent.clone();
        }
        op.attrs = Attrs::merge(self.read_optional_attrs()?, inherent);
        self.read_signature(pending)
    }

    /// Reads `: (operand types) -> result types`.
    #[inline]
    pub(super) fn read_signature(&mut self, pending: &mut PendingOp<'s>) -> Result<()> {
        self.cursor.expect(":")?;
        if self.cursor.peek("!")
            && let Some(function) = self.read_type()?.as_function()
        {
            pending.operand_types.extend_from_slice(&function.inputs);
            pending.op.results.extend_from_slice(&function.results);
            return Ok(());
        }
        self.read_type_list(|ty| pending.operand_types.push(ty))?;
        self.read_arrow(|ty| pending.op.results.push(ty))
    }

    /// Binds `names`, each `%name` or `%name:count`, to the results of `op`.
    fn name_results(&mut self, op: OpId, names: &[&'s str]) -> Result<()> {
        let mut values = self.module.op(op).result_ids();
        let (result_count, mut named_count) = (values.len(), 0usize);
        for token in names {
            let (name, count) = match token.bytes().position(|byte| byte == b':') {
                Some(offset) => {
                    (token[..offset].trim_end(), self.convert_integer(token[offset + 1..].trim())?)
                }
                None => (*token, 1),
            };
            named_count = named_count.saturating_add(count);
            self.define(name, values.by_ref().take(count))?;
        }
        match names.first() {
            Some(first) if named_count != result_count => {
                let message =
                    format!("the op has {result_count} results, but names for {named_count}");
                Err(self.cursor.error(first, message))
            }
            _ => Ok(()),
        }
    }
}
