//! The pass manager: pass definitions, their options, the registry and pipelines.

mod error;
mod options;
mod parse;
mod pass;
mod pipeline;
mod syntax;
mod upstream;

pub use error::PipelineError;
pub use options::{OptionDef, OptionKind};
pub use pass::{Anchor, PassDef, PassOptions, PassRegistry, PassResult};
pub use pipeline::{PassInstrumentation, Pipeline};
pub use upstream::is_upstream_pass;
