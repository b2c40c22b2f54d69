//! Runs one command of a pipeline.

use std::io::{Seek, Write};
use std::{fs, process};

use clap::Parser;
use litcheck_filecheck::litcheck::diagnostics::miette::NarratableReportHandler;
use litcheck_filecheck::litcheck::diagnostics::{FileName, SourceLanguage};
use litcheck_filecheck::{Config, Options, Test};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A program with its arguments and redirections.
#[derive(Default)]
pub struct Command {
    pub words: Vec<String>,
    pub must_fail: bool,
    pub merges_stderr: bool,
    pub input_file: Option<String>,
    pub output_file: Option<String>,
}

impl Command {
    /// Runs the command on `piped_input`, and returns the input of the next command.
    pub fn run(&self, piped_input: Vec<u8>) -> Result<Vec<u8>> {
        let input = self.input_file.as_ref().map_or(Ok(piped_input), fs::read)?;
        let read = |file: &String| if file == "-" { Ok(input.clone()) } else { fs::read(file) };
        let (program, arguments) = self.words.split_first().ok_or("an empty command")?;
        let output = match (program.as_str(), arguments) {
            ("tosa-opt", _) => self.spawn(env!("CARGO_BIN_EXE_tosa-opt"), arguments, &input)?,
            ("tosa-run", _) => self.spawn(env!("CARGO_BIN_EXE_tosa-run"), arguments, &input)?,
            _ if self.must_fail => return Err(format!("`not` does not apply to {program}").into()),
            ("FileCheck", [file, options @ ..]) => run_file_check(file, options, &input)?,
            ("diff", [left, right]) => compare_bytes(&read(left)?, &read(right)?)?,
            ("cat", files) => files.iter().map(read).collect::<std::io::Result<Vec<_>>>()?.concat(),
            _ => return Err(format!("unknown command: {}", self.words.join(" ")).into()),
        };
        match &self.output_file {
            Some(file) => Ok(fs::write(file, output).map(|()| Vec::new())?),
            None => Ok(output),
        }
    }

    fn spawn(&self, program: &str, arguments: &[String], input: &[u8]) -> Result<Vec<u8>> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let (stdout, stderr) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
        let stderr = if self.merges_stderr { &stdout } else { &stderr };
        let status = process::Command::new(program)
            .args(arguments)
            .stdin(stdin)
            .stdout(stdout.as_file().try_clone()?)
            .stderr(stderr.as_file().try_clone()?)
            .status()?;
        // A panic or a signal is never the failure that `not` expects.
        if !matches!((status.code(), self.must_fail), (Some(0), false) | (Some(1 | 2), true)) {
            let errors = fs::read_to_string(stderr)?;
            return Err(format!("{} ended with {status}\n{errors}", self.words[0]).into());
        }
        Ok(fs::read(&stdout)?)
    }
}

fn run_file_check(file: &str, options: &[String], input: &[u8]) -> Result<Vec<u8>> {
    let config = Config { options: Options::try_parse_from(options)?, ..Config::default() };
    let text = String::from_utf8_lossy(input);
    let load = |name: &str, text: &str| {
        // LLVM's FileCheck collapses consecutive spaces, and this library does not.
        let mut characters: Vec<char> = text.chars().collect();
        characters.dedup_by(|a, b| (*a, *b) == (' ', ' ') && !config.options.strict_whitespace);
        let name = FileName::from(name.to_owned());
        config.source_manager.load(SourceLanguage::Unknown, name, characters.into_iter().collect())
    };
    let mut test = Test::new(load(file, &fs::read_to_string(file)?), &config);
    let Err(report) = test.verify(load("<stdin>", &text)) else { return Ok(Vec::new()) };
    let mut explanation = String::new();
    NarratableReportHandler::new().render_report(&mut explanation, report.as_ref())?;
    Err(format!("{explanation}\nThe input was:\n{text}").into())
}

fn compare_bytes(left: &[u8], right: &[u8]) -> Result<Vec<u8>> {
    if left == right {
        return Ok(Vec::new());
    }
    let [left, right] = [left, right].map(String::from_utf8_lossy);
    Err(format!("the files differ:\n{left}\n-----\n{right}").into())
}
