//! The steps of a plan, and the memory that they run on.

pub mod context;
pub(crate) mod invariant;
pub(crate) mod job;
pub mod kernel;
pub mod strided;

pub use context::{ALIGNMENT, BufferRef, Context, OVERREAD_BYTES};
pub use kernel::Kernel;
pub use strided::StridedRef;
