//! Parses `loc(...)`.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;
use tosa_dialect::{Attr, Loc, Location, Op};

use super::grammar::{Pair, Pairs, Rule, first_child, next, next_pair_if};
use super::pending_op::PendingLocation;
use super::reader::Reader;
use crate::result::Result;

impl<'s> Reader<'_, 's> {
    /// Reads `loc(...)`, if that is next.
    #[inline]
    pub(super) fn read_optional_location(&mut self) -> Result<Option<PendingLocation<'s>>> {
        if !self.cursor.peek_word("loc") {
            return Ok(None);
        }
        let location = self.cursor.parse_pair(Rule::location)?;
        self.convert_location(location).map(Some)
    }

    /// Converts a [`Rule::location`]. Aliases are left for [`Reader::resolve_locations`].
    pub(super) fn convert_location(&mut self, location: Pair<'s>) -> Result<PendingLocation<'s>> {
        let location_body = first_child(location);
        match location_body.as_str() {
            alias if alias.starts_with('#') => Ok(PendingLocation::Alias(alias)),
            _ => self.convert_location_body(location_body).map(PendingLocation::Resolved),
        }
    }

    /// Resolves location aliases and, with `keep_locations`, attaches a location to each op and
    /// argument.
    pub(super) fn resolve_locations(&mut self) -> Result<()> {
        let mut by_offset = HashMap::default();
        for (offset, location) in std::mem::take(&mut self.pending_locations) {
            let loc = match location {
                PendingLocation::Resolved(loc) => loc,
                PendingLocation::Alias(alias) => self.resolve_location_alias(alias)?,
            };
            by_offset.extend(self.options.keep_locations.then_some((offset, loc)));
        }
        if !self.options.keep_locations {
            return Ok(());
        }
        let name: Arc<[u8]> = self.source.name().as_bytes().into();
        let resolve = |&Location { offset, .. }: &Location| {
            let loc =
                offset.and_then(|offset| by_offset.get(&offset).cloned()).unwrap_or_else(|| {
                    let (line, column) =
                        offset.map_or((0, 0), |offset| self.source.line_and_column(offset));
                    let start = (line as u32, column as u32);
                    Arc::new(Loc::File { name: name.clone(), start, end: start })
                });
            Location { offset, loc: Some(loc) }
        };
        for id in self.module.root().walk().map(Op::id).collect::<Vec<_>>() {
            let op = self.module.op(id);
            let location = resolve(op.location());
            let arguments = op.blocks().flat_map(|block| block.arguments());
            let arguments: Vec<_> =
                arguments.map(|arg| (arg.id(), resolve(arg.location()))).collect();
            self.module.set_location(id, location);
            for (argument, location) in arguments {
                self.module.set_value_location(argument, location);
            }
        }
        Ok(())
    }

    fn resolve_location_alias(&mut self, alias: &str) -> Result<Arc<Loc>> {
        match self.resolve_alias(alias)? {
            Attr::Loc(loc) => Ok(loc),
            _ => Err(self.cursor.error(alias, format!("'{alias}' is not a location"))),
        }
    }

    /// Converts a [`Rule::location_body`].
    pub(super) fn convert_location_body(&mut self, pair: Pair<'s>) -> Result<Arc<Loc>> {
        let (text, pair) = (pair.as_str(), first_child(pair));
        let (rule, mut parts) = (pair.as_rule(), pair.into_inner());
        self.with_nesting(text, |reader| {
            Ok(Arc::new(match rule {
                Rule::alias => return reader.resolve_location_alias(text),
                Rule::fused_location => return reader.convert_fused_location(parts),
                Rule::file_location => reader.convert_file_location(parts)?,
                Rule::call_site => {
                    let callee = reader.convert_location_body(next(&mut parts))?;
                    Loc::CallSite(callee, reader.convert_location_body(next(&mut parts))?)
                }
                Rule::named_location => {
                    let name = reader.convert_string(next(&mut parts).as_str())?.into();
                    let child = parts
                        .next()
                        .map(|child| reader.convert_location_body(child))
                        .transpose()?;
                    Loc::Name(name, child.filter(|child| **child != Loc::Unknown))
                }
                _ => Loc::Unknown,
            }))
        })
    }

    fn convert_file_location(&self, mut parts: Pairs<'s>) -> Result<Loc> {
        let name = self.convert_string(next(&mut parts).as_str())?.into();
        let numbers = parts.map(|number| self.convert_integer(number.as_str()));
        Ok(Loc::from_file_range(name, &numbers.collect::<Result<Vec<u32>>>()?))
    }

    /// As in MLIR, nested fused locations are flattened, and duplicate and unknown parts are
    /// dropped.
    fn convert_fused_location(&mut self, mut pairs: Pairs<'s>) -> Result<Arc<Loc>> {
        let metadata = next_pair_if(&mut pairs, Rule::attribute);
        let metadata = metadata.map(|pair| self.convert_attribute(pair)).transpose()?;
        let mut parts = IndexSet::new();
        for pair in pairs {
            let part = self.convert_location_body(pair)?;
            match &*part {
                Loc::Fused(nested_metadata, nested) if *nested_metadata == metadata => {
                    parts.extend(nested.clone())
                }
                Loc::Unknown => {}
                _ => _ = parts.insert(part),
            }
        }
        let mut parts = Vec::from_iter(parts);
        if parts.is_empty() {
            parts.push(Arc::new(Loc::Unknown));
        }
        Ok(match &parts[..] {
            [only] if metadata.is_none() => only.clone(),
            _ => Arc::new(Loc::Fused(metadata, parts)),
        })
    }
}
