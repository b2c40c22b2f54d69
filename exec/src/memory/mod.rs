//! Memory planning: gives each buffer of a LIR function an offset in one arena.

pub(crate) mod arena;
pub(crate) mod coalesce;
mod liveness;
mod placement;
mod timeline;
