//! The arenas that own interned types and names.
//!
//! Values belong to the global arena, which is never freed, unless their thread is inside
//! [`InternArena::enter`].

use std::cell::RefCell;
use std::hash::Hash;
use std::iter::successors;

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;

use crate::{BlockValue, FunctionType, Interned, QuantType, TensorType, Type};

static GLOBAL_ARENA: LazyLock<InternArena> = LazyLock::new(InternArena::default);

thread_local! {
    static CURRENT_ARENA: RefCell<Option<Arc<InternArena>>> = const { RefCell::new(None) };
}

/// Owns the types and names that are interned while it is entered, and frees them when dropped.
#[derive(Default)]
pub struct InternArena {
    /// Searched after this arena, and before the global one.
    parent: Option<Arc<InternArena>>,
    tensor_types: Pool<TensorType>,
    quant_types: Pool<QuantType>,
    function_types: Pool<FunctionType>,
    strings: Pool<String>,
    block_scales: Pool<Vec<u8>>,
}

impl InternArena {
    /// Creates an empty arena that reuses the values of `parent`, and keeps `parent` alive.
    pub fn new(parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { parent, ..Self::default() })
    }

    /// Returns the arena that this thread has entered, if any.
    pub fn get_current() -> Option<Arc<Self>> {
        CURRENT_ARENA.with_borrow(Clone::clone)
    }

    /// Runs `body` with this arena as the owner of each value that this thread newly interns.
    ///
    /// Such a value is unequal to the same value interned outside the arena and its descendants.
    ///
    /// # Safety
    /// A [`Type`] or [`Name`](crate::Name) that `body` creates, and any `'static`
    /// reference obtained from one, must not be used after the arena is dropped. That includes the
    /// ones inside a [`Module`](crate::Module), an attribute or a constant; dropping those is allowed.
    #[expect(unsafe_code)]
    pub unsafe fn enter<R>(self: &Arc<Self>, body: impl FnOnce() -> R) -> R {
        /// Restores the previous arena, also when `body` panics.
        struct Guard(Option<Arc<InternArena>>);
        impl Drop for Guard {
            fn drop(&mut self) {
                CURRENT_ARENA.set(self.0.take());
            }
        }
        let _guard = Guard(CURRENT_ARENA.replace(Some(Arc::clone(self))));
        body()
    }
}

/// The interned values of one type in one arena. No value is removed before the pool is dropped.
struct Pool<T>(Mutex<HashSet<Arc<T>>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    fn lock(&self) -> MutexGuard<'_, HashSet<Arc<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Returns the one copy of `value` that this thread can see. `get_pool` selects the pool for `T`.
fn intern<T: Eq + Hash>(value: T, get_pool: impl Fn(&InternArena) -> &Pool<T>) -> Interned<T> {
    #[expect(unsafe_code)]
    // SAFETY: `stored` is an entry of a pool, which keeps it alive and unchanged until its arena is
    // dropped. The global arena is never dropped. Any other is the current one or its ancestor, and
    // the caller of `InternArena::enter` guarantees that the reference is unused after that drop.
    let to_handle = |stored: &Arc<T>| Interned(unsafe { &*Arc::as_ptr(stored) });
    let current = InternArena::get_current();
    let mut pool = get_pool(current.as_deref().unwrap_or(&GLOBAL_ARENA)).lock();
    if let Some(stored) = pool.get(&value) {
        return to_handle(stored);
    }
    if let Some(current) = &current {
        // Innermost first: another thread may since have added an equal value to an outer arena.
        let ancestors = successors(current.parent.as_deref(), |arena| arena.parent.as_deref());
        for arena in ancestors.chain([&*GLOBAL_ARENA]) {
            if let Some(stored) = get_pool(arena).lock().get(&value) {
                return to_handle(stored);
            }
        }
    }
    let stored = Arc::new(value);
    pool.insert(Arc::clone(&stored));
    to_handle(&stored)
}

impl Interned<String> {
    /// The one copy of `text`.
    pub fn new(text: &str) -> Self {
        intern(text.to_owned(), |arena| &arena.strings)
    }
}

impl Type {
    /// The element type of a block-scaled constant, with the bits of its `scales`.
    pub fn with_block_scales(value: BlockValue, scales: Vec<u8>) -> Self {
        Self::BlockScaled(value, Some(intern(scales, |arena| &arena.block_scales)))
    }
}

macro_rules! interned_types {
    ($($variant:ident($data:ty) in $pool:ident),*) => {$(
        impl From<$data> for Type {
            fn from(data: $data) -> Self {
                Self::$variant(intern(data, |arena| &arena.$pool))
            }
        }
    )*};
}

interned_types! {
    Tensor(TensorType) in tensor_types,
    Quant(QuantType) in quant_types,
    Function(FunctionType) in function_types
}
