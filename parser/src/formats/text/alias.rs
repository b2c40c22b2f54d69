//! Parses the definitions and uses of the aliases `#name` and `!name`.

use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::suggest::did_you_mean;
use tosa_dialect::{Attr, Loc};

use super::grammar::Rule;
use super::reader::{Alias, AliasExpansion, Reader};
use super::syntax_error;
use crate::result::Result;

/// The maximum size in bytes of the aliases that one alias references, fully expanded. Without a
/// limit, aliases that each use the previous one twice would expand exponentially.
const MAX_EXPANSION: usize = 1 << 20;

impl Reader<'_, '_> {
    pub(super) fn read_alias_definition(&mut self) -> Result<()> {
        let name = self.cursor.parse_pair(Rule::alias)?.as_str();
        if name.contains('.') {
            return Err(self.cursor.error(name, "the name of an alias cannot contain a '.'"));
        }
        self.cursor.expect("=")?;
        // A cache hit would skip the aliases inside a type, and so understate the expansion.
        self.type_cache.clear();
        self.element_type_cache.clear();
        self.expansion = AliasExpansion::default();
        let start = self.cursor.position;
        let mut value = match name.starts_with('!') {
            true => self.read_type()?.into(),
            false => self.read_attribute()?,
        };
        // A deep call stack is not an error if locations are discarded anyway.
        let is_large =
            self.expansion.bytes > MAX_EXPANSION || self.expansion.depth > MAX_NESTING / 2;
        if is_large && matches!(value, Attr::Loc(_)) && !self.options.keep_locations {
            (value, self.expansion) = (Attr::Loc(Loc::Unknown.into()), AliasExpansion::default());
        }
        if self.expansion.bytes > MAX_EXPANSION {
            let message = format!("this alias expands to more than {MAX_EXPANSION} bytes of text");
            return Err(self.cursor.error(name, message));
        }
        // A constant is shared by its users, so its size does not count.
        let is_shared = matches!(value, Attr::Dense(_));
        self.expansion.bytes += if is_shared { 1 } else { self.cursor.position - start };
        match self.aliases.insert(name, Alias { value, expansion: self.expansion }) {
            Some(_) => Err(self.cursor.error(name, format!("'{name}' is defined twice"))),
            None => Ok(()),
        }
    }

    /// Returns the value of the alias `name`.
    pub(super) fn resolve_alias(&mut self, name: &str) -> Result<Attr> {
        let Some(Alias { value, expansion }) = self.aliases.get(name) else {
            let hint = did_you_mean(name, self.aliases.keys().copied());
            return Err(self.cursor.error(name, format!("'{name}' is not defined{hint}")));
        };
        // The reference to the alias does not count as a nesting level.
        let depth = self.depth.saturating_sub(1) + expansion.depth;
        if depth > MAX_NESTING {
            return Err(syntax_error::nesting_error(self.cursor.offset_of(name)));
        }
        let bytes = self.expansion.bytes.saturating_add(expansion.bytes);
        self.expansion = AliasExpansion { depth: self.expansion.depth.max(depth), bytes };
        Ok(value.clone())
    }
}
