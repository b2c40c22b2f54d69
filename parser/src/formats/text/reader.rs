//! The state of the text parser. Each sibling file adds the methods for one part of the syntax.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use tosa_dialect::limits::MAX_NESTING;
use tosa_dialect::{Attr, Attrs, Module, Resource, Type};

use super::cursor::Cursor;
use super::op_start::OpStartCache;
use super::pending_op::{PendingLocation, PendingOp};
use super::scope::Scope;
use super::syntax_error;
use crate::result::Result;
use crate::upgrade::Upgrader;
use crate::{Options, Source};

/// The state of parsing one module. `read_*` methods consume text at the cursor; `convert_*`
/// methods convert a parse tree or token that is already matched.
pub(super) struct Reader<'a, 's> {
    pub source: &'s Source,
    pub options: &'s Options,
    pub cursor: Cursor<'s>,
    pub module: Module,
    pub upgrader: Upgrader,
    pub scope: Scope<'s>,
    pub aliases: HashMap<&'s str, Alias>,
    pub resources: HashMap<String, Arc<Resource>>,
    /// The `loc(...)` of each op or argument that has one, by its offset.
    pub pending_locations: Vec<(usize, PendingLocation<'s>)>,
    pub op_start_cache: OpStartCache,
    /// Types by source text. The keys are copies, which have better locality than slices of the
    /// source.
    pub type_cache: HashMap<Box<str>, Type>,
    /// Tensor element types, by the source text that follows the dimensions.
    pub element_type_cache: HashMap<&'s str, Type>,
    pub attrs_cache: HashMap<&'s str, Attrs>,
    /// The current nesting depth of regions.
    pub region_depth: usize,
    /// The current nesting depth of attributes, types and locations.
    pub depth: usize,
    /// The expansion of the alias being defined.
    pub expansion: AliasExpansion,
    pub speculative_ops: Option<SpeculativeOps<'a, 's>>,
    pub is_speculative: bool,
}

impl<'s> Reader<'_, 's> {
    pub fn new(source: &'s Source, part: Range<usize>, options: &'s Options) -> Self {
        Self {
            source,
            options,
            cursor: Cursor {
                text: &source.resident_text()[..part.end],
                position: part.start.max(source.start_offset()),
            },
            module: Module::new(),
            upgrader: Upgrader::new(options.strict),
            scope: Scope::default(),
            aliases: HashMap::default(),
            resources: HashMap::default(),
            pending_locations: Vec::new(),
            op_start_cache: OpStartCache::default(),
            type_cache: HashMap::default(),
            element_type_cache: HashMap::default(),
            attrs_cache: HashMap::default(),
            region_depth: 0,
            depth: 0,
            expansion: AliasExpansion::default(),
            speculative_ops: None,
            is_speculative: false,
        }
    }

    /// Runs `read` one nesting level deeper. Exceeding the limit is an error at `text`.
    #[inline]
    pub fn with_nesting<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(syntax_error::nesting_error(self.cursor.offset_of(text)));
        }
        self.depth += 1;
        self.expansion.depth = self.expansion.depth.max(self.depth);
        let result = read(self);
        self.depth -= 1;
        result
    }
}

pub(super) struct Alias {
    pub value: Attr,
    pub expansion: AliasExpansion,
}

/// The nesting depth and text size of an attribute or type, with its aliases expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct AliasExpansion {
    pub depth: usize,
    pub bytes: usize,
}

/// The speculatively parsed ops that are not yet consumed, in source order.
pub(super) struct SpeculativeOps<'a, 's> {
    pub current: ParsedChunk<'s>,
    pub remaining_chunks: &'a mut dyn Iterator<Item = ParsedChunk<'s>>,
}

/// The ops that a speculative parser found in one chunk of the text.
#[derive(Default)]
pub(super) struct ParsedChunk<'s> {
    /// Each op with its byte range in the text.
    pub speculative_ops: std::vec::IntoIter<(Range<usize>, PendingOp<'s>)>,
    pub end: usize,
}
