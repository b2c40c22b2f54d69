//! The driver of `tosa-opt`, as a library function so that users can add their own passes.

mod arguments;
mod command_line;
mod driver;
mod expectations;
mod flatbuffer_passes;
mod instrumentation;
mod ir_dump;
mod optimize;
mod output;
mod roundtrip;
mod upstream_flags;

pub use driver::{opt_main, opt_main_with};
pub use optimize::optimize;
