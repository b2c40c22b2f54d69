//! The command-line flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum, ValueHint};
use tosa_dialect::SpecVersion;
use tosa_exec::Options;
use tosa_runtime::simd::Level;

use crate::compare::{Tolerance, parse_non_negative};

pub const PROGRAM: &str = "tosa-run";

const AFTER_HELP: &str = "\
Values:
  @x.npy               a NumPy array
  @all.npz             several arrays, by name
  2x3xf32=1.5          one value for all elements
  '2x2xi8=[1 2][3 4]'  all elements in row-major order; brackets and commas are optional
  2x3xf32=@x.bin       raw little-endian elements
  2x3xf32              zeros, or random values under --random-inputs
  NAME=VALUE           binds by name; unnamed values bind to the other tensors in order

Examples:
  tosa-run model.mlir --input=@image.npy --output=@scores.npy
  tosa-run model.mlir --input=1x4xf32=0.5 --expected_output='1x2xf32=[0.1 0.9]'
  tosa-run model.mlir --random-inputs --threads=1 --benchmark --profile
  tosa-run model.mlir --random-inputs --compare-with=reference";

/// Runs a TOSA model on the CPU.
#[derive(Debug, Parser)]
#[command(name = PROGRAM, version, after_help = AFTER_HELP)]
pub struct Args {
    /// The model, as MLIR text, a .tosa or a .tflite file; - reads standard input
    #[arg(value_hint = ValueHint::FilePath, required_unless_present = "completions")]
    pub file: Option<PathBuf>,

    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<clap_complete::Shell>,

    #[command(flatten, next_help_heading = "Inputs and outputs")]
    pub tensors: TensorArgs,

    #[command(flatten, next_help_heading = "Running")]
    pub execution: ExecutionArgs,

    #[command(flatten, next_help_heading = "Checking")]
    pub checks: CheckArgs,

    #[command(flatten, next_help_heading = "Timing")]
    pub timing: TimingArgs,
}

#[derive(Debug, clap::Args)]
pub struct TensorArgs {
    /// The value of an input; repeat the flag for each input
    #[arg(long, value_name = "VALUE")]
    pub input: Vec<String>,

    /// Fill the inputs that have no values with random ones
    #[arg(long, value_name = "SEED", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "0")]
    pub random_inputs: Option<u64>,

    /// The destination of a result: @x.npy, @x.bin, - to print it, or empty to discard it; @all.npz
    /// stores all results [default: print all]
    #[arg(long, value_name = "[NAME=]DESTINATION", allow_hyphen_values = true)]
    pub output: Vec<String>,

    /// The maximum number of elements to print for each result
    #[arg(long = "output_max_element_count", alias = "output-max-element-count")]
    #[arg(value_name = "N", default_value_t = 1024)]
    pub print_limit: usize,

    /// Write the outputs of each step to a directory, as .npy files
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub save_intermediates: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct ExecutionArgs {
    /// The function to run [default: main, or else the only public one]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// The back end that executes the model
    #[arg(long, value_enum, default_value_t = Backend::Direct)]
    pub backend: Backend,

    /// The maximum number of threads [default: the number of cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// The instruction set: portable, avx2, avx2-vnni, avx512-no-vnni, avx512, neon, neon-dot or neon-i8mm [default: the fastest supported]
    #[arg(long, value_name = "LEVEL", value_parser = parse_level)]
    pub simd: Option<Level>,

    /// A shared library with kernels for tosa.custom ops and declared functions
    #[arg(long, value_name = "LIBRARY", value_hint = ValueHint::FilePath)]
    pub plugin: Vec<PathBuf>,

    /// Run N inferences, preserving the variables, and output the last results
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZeroUsize,

    /// The maximum number of while_loop iterations in one inference
    #[arg(long, value_name = "N", default_value_t = Options::LOOP_LIMIT)]
    pub loop_limit: u64,

    /// The maximum memory for constants and tensors, in MiB
    #[arg(long, value_name = "MIB", default_value_t = Options::MEMORY_LIMIT >> 20)]
    pub memory_limit: usize,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Backend {
    /// Optimize the graph, and run optimized kernels
    Direct,
    /// Emit the same plan as Rust, compile it with rustc, and load it
    Rust,
    /// Run each op's reference kernel, with no optimization
    Reference,
}

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// First validate against TOSA 1.0: both profiles, every extension, level 8K. Then stop at an
    /// unpredictable result, such as an overflow
    #[arg(long)]
    pub strict: bool,

    /// The version of TOSA that --strict validates against
    #[arg(long, value_name = "VERSION", default_value = "1.0", requires = "strict", value_parser = make_version_parser())]
    pub tosa_version: SpecVersion,

    /// The expected value of a result, or (ignored); repeat the flag for each result
    #[arg(long = "expected_output", alias = "expected-output", value_name = "VALUE")]
    pub expected_output: Vec<String>,

    /// Also run the reference kernels, and report the first step that differs
    #[arg(long, value_name = "BACKEND", value_parser = ["reference"])]
    pub compare_with: Option<String>,

    #[command(flatten)]
    pub tolerance: Tolerance,
}

#[derive(Debug, clap::Args)]
pub struct TimingArgs {
    /// Time whole inferences after a warm-up [default: 1 second]
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "1", value_parser = parse_seconds)]
    pub benchmark: Option<Duration>,

    /// Print the benchmark's statistics as a final line of JSON
    #[arg(long, requires = "benchmark")]
    pub json: bool,

    /// Print the kernel, time, GMAC/s and bytes of each step
    #[arg(long)]
    pub profile: bool,
}

impl Args {
    /// Whether results are printed without `--output`: only if no flag checks or times the model.
    pub fn prints_results_by_default(&self) -> bool {
        let Self { checks, timing, .. } = self;
        checks.expected_output.is_empty()
            && checks.compare_with.is_none()
            && timing.benchmark.is_none()
            && !timing.profile
    }
}

fn parse_level(name: &str) -> Result<Level, String> {
    Level::available().find(|level| level.name() == name).ok_or_else(|| {
        let names: Vec<&str> = Level::available().map(Level::name).collect();
        format!("this CPU supports {}", names.join(", "))
    })
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(parse_non_negative(text)?).map_err(|error| error.to_string())
}

fn make_version_parser() -> impl TypedValueParser<Value = SpecVersion> {
    let to_version =
        |text: String| if text == "1.0" { SpecVersion::V1_0 } else { SpecVersion::V1_1Draft };
    PossibleValuesParser::new(["1.0", "1.1"]).map(to_version)
}
