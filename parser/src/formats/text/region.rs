//! Parses regions.

use smallvec::smallvec;
use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::{Attrs, BlockId, Diagnostic, Location, OpKind, Region, Traits, Type};

use super::grammar::{Pair, Rule, next, next_pair_if};
use super::reader::Reader;
use super::syntax_error;
use crate::result::Result;

/// An argument of a block, or an argument or result of a function.
pub(super) struct Parameter<'s> {
    /// Its name or, if it is unnamed, source text that begins with its type.
    pub text: &'s str,
    pub ty: Type,
    pub attrs: Attrs,
}

impl<'s> Reader<'_, 's> {
    /// Converts a [`Rule::argument`] or a [`Rule::parameter`].
    pub(super) fn convert_parameter(&mut self, pair: Pair<'s>) -> Result<Parameter<'s>> {
        let full_text = pair.as_str();
        let mut parts = pair.into_inner();
        let text =
            next_pair_if(&mut parts, Rule::value_name).map_or(full_text, |name| name.as_str());
        let ty = self.convert_type(next(&mut parts))?;
        let attrs = next_pair_if(&mut parts, Rule::dictionary)
            .map(|pair| self.convert_dictionary(pair))
            .transpose()?;
        if let Some(location) = parts.next() {
            let location = self.convert_location(location)?;
            self.pending_locations.push((self.cursor.offset_of(text), location));
        }
        Ok(Parameter { text, ty, attrs: attrs.unwrap_or_default() })
    }

    /// Reads a region of an `owner` op. `arguments` are the block arguments, if its syntax declared
    /// them.
    pub(super) fn read_region(
        &mut self,
        owner: OpKind,
        arguments: &[Parameter<'s>],
    ) -> Result<Region> {
        self.read_region_in_dialect(owner, owner, arguments)
    }

    /// As [`Reader::read_region`]. The op kind `dialect_owner` determines which dialect prefix the
    /// ops of the region may omit.
    pub(super) fn read_region_in_dialect(
        &mut self,
        owner: OpKind,
        dialect_owner: OpKind,
        arguments: &[Parameter<'s>],
    ) -> Result<Region> {
        self.fail_if_speculative()?;
        let start = self.cursor.token_offset();
        self.cursor.expect("{")?;
        if arguments.is_empty() && self.cursor.eat("}") {
            return Ok(Region::new());
        }
        if self.region_depth == MAX_NESTING {
            return Err(syntax_error::nesting_error(start));
        }
        let is_isolated = owner.def().traits.contains(Traits::ISOLATED);
        self.region_depth += 1;
        let block = self
            .with_scope(is_isolated, |reader| reader.read_block(owner, dialect_owner, arguments))?;
        self.region_depth -= 1;
        Ok(smallvec![block])
    }

    fn read_block(
        &mut self,
        owner: OpKind,
        dialect_owner: OpKind,
        arguments: &[Parameter<'s>],
    ) -> Result<BlockId> {
        let block = self.module.create_block([]);
        let mut labelled = Vec::new();
        if arguments.is_empty() && self.cursor.peek("^") {
            let pairs = self.cursor.parse_pair(Rule::block_label)?.into_inner();
            labelled = pairs.map(|pair| self.convert_parameter(pair)).collect::<Result<_>>()?;
        }
        for parameter in arguments.iter().chain(&labelled) {
            let location = Location::at(self.cursor.offset_of(parameter.text));
            let value = self.module.add_argument(block, parameter.ty, location);
            self.define(parameter.text, [value])?;
            if owner == OpKind::WhileLoop && labelled.is_empty() {
                self.defer_type(value);
            }
        }
        loop {
            match self.cursor.rest().bytes().next() {
                Some(b'}') => break,
                Some(b'^') => {
                    let message = "a region may have only one block, as TOSA has no branches";
                    return Err(Diagnostic::at(self.cursor.position, message));
                }
                Some(_) => self.read_op(block, dialect_owner)?,
                None => break,
            }
        }
        self.cursor.expect("}")?;
        Ok(block)
    }
}
