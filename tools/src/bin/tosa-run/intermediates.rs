//! Reads and saves the outputs of each step.

use std::io;
use std::path::Path;

use tosa_exec::plan::{StepInfo, StepOutput};
use tosa_exec::{Session, Tensor};
use tosa_opt::cli::{CliError, Output};

use crate::error::RunError;
use crate::values::npy;

/// The maximum number of characters of a step's label in a file name.
const MAX_LABEL_LENGTH: usize = 60;
/// The `.npy` header allows no extra key. So a saved file is marked by these 13 spaces before the
/// header's closing brace, where other writers put at most one.
const HEADER_MARKER: &str = "             ";

/// Runs one inference, and calls `visit` with each output of each step until it returns an error.
pub fn infer_and_visit(
    session: &mut Session,
    mut visit: impl FnMut(&StepInfo, &StepOutput, Tensor) -> Result<(), RunError>,
) -> Result<(), RunError> {
    let mut result = Ok(());
    session.infer_observed(|step| {
        if result.is_ok() {
            result = step.values().try_for_each(|(value, tensor)| visit(step.info, value, tensor?));
        }
    })?;
    result
}

/// Runs one inference, and writes each step output to `directory` as `STEP-LABEL.npy`. In a loop,
/// each iteration overwrites the previous one.
pub fn infer_and_save(session: &mut Session, directory: &Path) -> Result<(), RunError> {
    std::fs::create_dir_all(directory)
        .map_err(|error| CliError::from_path_write(directory, &error))?;
    infer_and_visit(session, |step, value, tensor| {
        let sanitize = |c: char| if c.is_ascii_alphanumeric() || c == '+' { c } else { '_' };
        let label: String = step.label.chars().map(sanitize).take(MAX_LABEL_LENGTH).collect();
        let suffix = match step.outputs.iter().position(|other| other.value == value.value) {
            Some(index @ 1..) => format!("-{index}"),
            _ => String::new(),
        };
        let path = directory.join(format!("{:04}-{label}{suffix}.npy", step.index));
        let mut output = Output::create_derived(&path, || is_saved_intermediate(&path, &tensor))?;
        output.append(|out| npy::write_padded(out, tensor.view(), HEADER_MARKER))?;
        Ok(output.commit()?)
    })
}

/// Whether the file at `path` has the marker, or is an unmarked copy of `tensor`.
fn is_saved_intermediate(path: &Path, tensor: &Tensor) -> io::Result<bool> {
    let mut file = std::fs::File::open(path)?;
    let header_end = format!("),{HEADER_MARKER}}}");
    if npy::read_header_text(&mut file).is_ok_and(|header| header.trim_end().ends_with(&header_end))
    {
        return Ok(true);
    }
    let mut unmarked = Vec::new();
    npy::write(&mut unmarked, tensor.view())?;
    Ok(file.metadata()?.len() == unmarked.len() as u64 && std::fs::read(path)? == unmarked)
}
