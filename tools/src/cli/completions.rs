//! `--completions`: shell completion scripts.

use std::path::Path;

use clap::Command;
use clap_complete::Shell;

use super::error::CliError;
use super::output::Output;

/// Prints the completion script of `command` for `shell`.
pub fn print_completions(shell: Shell, mut command: Command) -> Result<(), CliError> {
    let (mut script, program) = (Vec::new(), command.get_name().to_owned());
    clap_complete::generate(shell, &mut command, program, &mut script);
    Output::write_and_commit(Path::new("-"), |out| out.write_all(&script))
}
