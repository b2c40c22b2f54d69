//! Raw memory for arenas and constants.

pub(crate) mod constant_cache;
pub(crate) mod constant_pool;
pub(crate) mod guard;
pub(crate) mod mmap;
