//! Code that the `tosa-opt` and `tosa-run` programs share. It is not part of the library's API.

mod completions;
mod emit;
mod error;
mod flatbuffer;
mod heap;
mod input;
mod output;
mod signals;

pub use completions::print_completions;
pub use emit::EmitArgs;
pub use error::{CliError, report_diagnostics, report_result, write_stderr};
pub(crate) use flatbuffer::serialize_function;
pub use heap::reserve_heap;
pub use input::open_source;
pub use output::Output;
pub use signals::{allow_signal_cleanup, install_signal_cleanup};
