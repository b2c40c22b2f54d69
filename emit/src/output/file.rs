//! A generated file that is not yet written.

use super::ownership;
use super::weights_format::{WEIGHTS_TRAILER, write_constants};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use tosa_exec::plan::Plan;

/// A generated file.
#[derive(Debug)]
pub struct File {
    /// The path, relative to the output directory.
    pub name: String,
    contents: Contents,
}

#[derive(Debug)]
enum Contents {
    Text(String),
    Weights(Arc<Plan>),
}

impl File {
    /// Creates a text file.
    pub fn text(name: impl Into<String>, text: String) -> Self {
        Self { name: name.into(), contents: Contents::Text(text) }
    }

    pub(crate) fn weights(name: String, plan: &Arc<Plan>) -> Self {
        Self { name, contents: Contents::Weights(Arc::clone(plan)) }
    }

    /// Writes the contents.
    pub fn write_to(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        match &self.contents {
            Contents::Text(text) => out.write_all(text.as_bytes())?,
            Contents::Weights(plan) => {
                write_constants(plan, &mut out)?;
                out.write_all(WEIGHTS_TRAILER.as_bytes())?;
            }
        }
        out.flush()
    }

    /// Whether the existing file at `path` is a generated one of this file's kind. `module_path` is
    /// the Rust module that includes the weights files.
    pub fn may_replace(&self, path: &Path, module_path: &Path) -> io::Result<bool> {
        let Contents::Weights(plan) = &self.contents else {
            return ownership::has_generated_header(path);
        };
        if ownership::is_generated_weights(path, module_path)? {
            return Ok(true);
        }
        // Earlier versions wrote the same weights without the trailer.
        let mut bytes = Vec::new();
        write_constants(plan, &mut bytes)?;
        Ok(path.metadata()?.len() == bytes.len() as u64 && std::fs::read(path)? == bytes)
    }
}
