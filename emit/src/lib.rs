//! Writes a TOSA plan as one Rust file with no dependency.
//!
//! Each step is written as the Rust expression that constructs its kernel, and the file contains a
//! copy of the runtime items that those expressions reach. The emitter therefore has no code for any
//! specific kernel, and emitted code computes the same bits as the interpreter.

mod c;
mod expr;
mod jit;
mod model;
mod output;
mod settings;
mod syntax;
pub mod temporary;
mod tree_shake;

pub use c::emit_c_crate;
pub use jit::rust_backend;
pub use model::weights::MIN_EXTERNAL_DATA_BYTES;
pub use model::{RustFile, emit_module, emit_registry};
pub use output::file::File;
pub use output::header::GENERATED;
pub use settings::{NamedPlan, Settings};
