//! An immutable dictionary of attributes, which ops with equal attributes can share.

use std::ops::Deref;
use std::sync::Arc;

use super::{Attr, Name};

/// Named attributes, sorted by name as MLIR prints them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(Option<Arc<[(Name, Attr)]>>);

impl Attrs {
    /// Creates a dictionary. Of two entries with the same name, the later one is kept.
    pub fn new(entries: impl IntoIterator<Item = (Name, Attr)>) -> Self {
        let mut entries = entries.into_iter();
        let Some(first) = entries.next() else { return Self(None) };
        let Some(second) = entries.next() else { return Self(Some(Arc::new([first]))) };
        let mut list = Vec::with_capacity(2 + entries.size_hint().0);
        list.extend([first, second]);
        list.extend(entries);
        Self::from_unsorted(list)
    }

    /// Not generic, so that the sort is compiled once.
    #[inline(never)]
    fn from_unsorted(mut entries: Vec<(Name, Attr)>) -> Self {
        entries.reverse();
        entries.sort_by_key(|(name, _)| name.as_str());
        entries.dedup_by_key(|(name, _)| *name);
        Self(Some(entries.into()))
    }

    /// The attribute called `name`.
    #[inline]
    pub fn get(&self, name: Name) -> Option<&Attr> {
        self.iter().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    /// Returns a copy with `name` set to `value`.
    #[must_use]
    pub fn with(&self, name: Name, value: impl Into<Attr>) -> Self {
        Self::new(self.iter().cloned().chain([(name, value.into())]))
    }

    /// Returns the union with `other`, which takes precedence on a name conflict.
    #[inline]
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => self.iter().chain(other.iter()).cloned().collect(),
        }
    }

    /// Returns a copy without `name`.
    #[must_use]
    pub fn without(&self, name: Name) -> Self {
        Self::new(self.iter().filter(|entry| entry.0 != name).cloned())
    }

    /// The address of the entries, for use as a cache key. Clones share it, and no other live
    /// dictionary has it.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |entries| entries.as_ptr().addr())
    }
}

impl Deref for Attrs {
    type Target = [(Name, Attr)];

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.0.as_deref().unwrap_or_default()
    }
}

impl FromIterator<(Name, Attr)> for Attrs {
    fn from_iter<I: IntoIterator<Item = (Name, Attr)>>(entries: I) -> Self {
        Self::new(entries)
    }
}
