//! Remembers which constants earlier plans have made from a model's weights, so that the plan for a new shape
//! neither reads nor packs them again.

use foldhash::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use tosa_dialect::{DenseElements, Op, StorageId};
use tosa_runtime::types::ElementType;

/// The largest data that a key may hold, if its storage does not outlive the plan.
const MAX_INLINE_BYTES: usize = 64 << 10;

/// Describes data by its sources and by what is computed from them. Equal keys mean equal data.
#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct ConstantKey(Vec<u8>);

impl ConstantKey {
    /// Appends all that `Hash` writes of `part`.
    #[must_use]
    pub fn with(mut self, part: impl Hash) -> Self {
        part.hash(&mut self);
        self
    }
}

impl Hasher for ConstantKey {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key only records its parts")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CachedConstant {
    /// The index in the pool.
    pub index: usize,
    /// What the packing function has found out about the data.
    pub summary: u32,
}

/// The default has no key for any data, as befits a model with one plan.
#[derive(Default)]
pub(crate) struct ConstantCache {
    /// The data that the model keeps alive, whose ids are therefore never reused.
    model_storage: HashSet<StorageId>,
    pub constants: HashMap<ConstantKey, CachedConstant>,
    comparisons: HashMap<([StorageId; 2], ElementType), bool>,
}

impl ConstantCache {
    /// The constants in `root` must stay alive as long as the cache.
    pub fn new(root: Op<'_>) -> Self {
        let model_storage = root.walk().filter_map(|op| op.constant()?.get_storage_id()).collect();
        Self { model_storage, ..Self::default() }
    }

    /// Returns the result of `compare` for two constants of the type `element`. For the model's own data, only
    /// the first plan calls it.
    pub fn compare_once(
        &mut self,
        pair: [&DenseElements; 2],
        element: ElementType,
        compare: &dyn Fn() -> bool,
    ) -> bool {
        match pair
            .map(|elements| elements.get_storage_id().filter(|id| self.model_storage.contains(id)))
        {
            [Some(left), Some(right)] => {
                *self.comparisons.entry(([left, right], element)).or_insert_with(compare)
            }
            _ => compare(),
        }
    }

    /// Returns the key of the bytes of `elements`, unless it would be large.
    pub fn get_key(&self, elements: &DenseElements) -> Option<ConstantKey> {
        let (key, storage) = (ConstantKey::default(), elements.get_storage_id());
        if self.model_storage.is_empty() {
            None
        } else if storage.is_none_or(|storage| self.model_storage.contains(&storage)) {
            Some(key.with((0, storage, elements.splat_bits())))
        } else {
            elements.ty().byte_size().filter(|&size| size <= MAX_INLINE_BYTES)?;
            Some(key.with((1, &elements.load().ok()?[..])))
        }
    }
}
