//! The flags other than those of the passes. Their names match `mlir-opt`.

use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, ArgGroup, Args, Parser, ValueHint};
use clap_complete::Shell;
use tosa_dialect::print;
use tosa_parser::Syntax;

use super::expectations;

pub const PROGRAM: &str = "tosa-opt";

const SPLIT_MARKER: &str = "// -----";

const EXAMPLES: &str = "\
Examples:
  tosa-opt model.mlir --tosa-infer-shapes --canonicalize -o out.mlir
  tosa-opt model.mlir --pass-pipeline='builtin.module(func.func(cse), symbol-dce)'
  tosa-opt model.mlir --mlir-elide-elementsattrs-if-larger=16 --mlir-elide-resource-strings-if-larger=0
  tosa-opt model.mlir --emit-rust -o model.rs

Flags take one dash or two. The exit status is 0 on success, 1 if the input is invalid, and 2 if
the command line is invalid.";

/// Reads a TOSA program, runs passes on it in the order given, and prints or compiles it.
#[derive(Parser)]
#[command(name = PROGRAM, version, after_help = EXAMPLES, args_override_self = true)]
#[command(group(
    ArgGroup::new("uses_function")
        .args(["emit_rust", "emit_crate", "emit_tosa", "print_plan"])
        .multiple(true)
))]
pub struct Arguments {
    /// MLIR text or bytecode, or a .tosa or .tflite flatbuffer; - is standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// The output file, which is replaced only on success; - is standard output
    #[arg(short, long, alias = "o", value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Print a completion script for a shell
    #[arg(long, value_name = "SHELL", exclusive = true)]
    pub completions: Option<Shell>,
    /// List the passes and their options
    #[arg(long)]
    pub list_passes: bool,
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    pub passes: Passes,
    #[command(flatten)]
    pub dumps: IrDumps,
    #[command(flatten)]
    pub emit: crate::cli::EmitArgs,
    #[command(flatten)]
    pub inspection: Inspection,
}

#[derive(Args)]
#[command(next_help_heading = "Inspecting")]
#[group(multiple = false, conflicts_with = "code")]
pub struct Inspection {
    /// Describe the model: inputs, outputs, parameters, MACs, arena, profiles and op counts
    #[arg(long)]
    pub summary: bool,
    /// Draw the program as an SVG image
    #[arg(long, conflicts_with = "split_input_file")]
    pub emit_svg: bool,
    /// Print the lowered IR that would run: its steps, kernels, layouts and buffers
    #[arg(long)]
    pub print_plan: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Input {
    /// Keep ops of other dialects that are in the generic form
    #[arg(long)]
    pub allow_unregistered_dialect: bool,
    /// Reject a convolution or pool window that does not fit its input, instead of adjusting it, make
    /// --tosa-validate check all of the specification, and make emitted code report unpredictable results
    #[arg(long)]
    pub strict: bool,
    /// Require a single top-level op, and do not wrap it in a module
    #[arg(long)]
    pub no_implicit_module: bool,
    /// Check that the input, printed in the custom and in the generic form, parses to the same program
    #[arg(long)]
    pub verify_roundtrip: bool,
    /// Split the input at each marker, and process the chunks independently
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = SPLIT_MARKER)]
    pub split_input_file: Option<String>,
    /// Succeed if the errors match the `// expected-error {{...}}` comments
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "all")]
    pub verify_diagnostics: Option<expectations::Mode>,
}

#[derive(Args)]
#[command(next_help_heading = "Printing")]
pub struct Printing {
    /// The LLVM release to print for; IREE and Arm's tools read 24 [default: 22's syntax, and any op]
    #[arg(long, value_name = "RELEASE", value_parser = make_syntax_parser())]
    pub print_syntax: Option<Syntax>,
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print loc(...) after each op
    #[arg(long)]
    pub mlir_print_debuginfo: bool,
    /// Print no aliases and no resources
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Elide the data of constants with more than N elements
    #[arg(long, value_name = "N")]
    mlir_elide_elementsattrs_if_larger: Option<usize>,
    /// Elide resources whose text is longer than N
    #[arg(long, value_name = "N")]
    mlir_elide_resource_strings_if_larger: Option<usize>,
    /// Print constants with more than N elements in hex; -1 is never
    #[arg(long, value_name = "N", default_value_t = 100, allow_negative_numbers = true)]
    mlir_print_elementsattrs_with_hex_if_larger: i64,
    /// Add the op in its generic form to each error of the verifier or of a pass
    #[arg(long)]
    pub mlir_print_op_on_diagnostic: bool,
    /// The separator between the outputs of --split-input-file
    #[arg(long, value_name = "MARKER", default_value = SPLIT_MARKER)]
    pub output_split_marker: String,
}

fn make_syntax_parser() -> impl TypedValueParser<Value = Syntax> {
    let syntax = |release: String| if release == "24" { Syntax::Llvm24 } else { Syntax::Llvm22 };
    PossibleValuesParser::new(["22", "24"]).map(syntax)
}

impl Printing {
    pub fn to_options(&self) -> print::Options {
        print::Options {
            generic: self.mlir_print_op_generic,
            debug_info: self.mlir_print_debuginfo,
            local_scope: self.mlir_print_local_scope,
            elide_elements_over: self.mlir_elide_elementsattrs_if_larger,
            elide_resources_over: self.mlir_elide_resource_strings_if_larger,
            hex_over: self.mlir_print_elementsattrs_with_hex_if_larger.try_into().ok(),
            ..self.print_syntax.unwrap_or_default().print_options()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running passes")]
pub struct Passes {
    /// A textual pass pipeline, such as 'builtin.module(func.func(cse))'
    #[arg(long, short = 'p', alias = "p", value_name = "PIPELINE")]
    pub pass_pipeline: Option<String>,
    /// Verify the program after each pass
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(default_value_t = true, default_missing_value = "true", hide_possible_values = true)]
    pub verify_each: bool,
    /// Print the time of each stage to standard error
    #[arg(long)]
    pub mlir_timing: bool,
    /// Print the number of ops before and after each pass to standard error
    #[arg(long)]
    pub mlir_pass_statistics: bool,
    /// Print the pipeline to standard error
    #[arg(long)]
    pub dump_pass_pipeline: bool,
    /// Parse with a single thread
    #[arg(long)]
    pub mlir_disable_threading: bool,
    /// The default output file of --tosa-serialize
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub tosa_flatbuffer_filename: Option<String>,
    /// The default input file of --tosa-deserialize
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub tosa_deserialize_filename: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Printing between passes")]
pub struct IrDumps {
    /// Print the program to standard error before each pass
    #[arg(long)]
    pub mlir_print_ir_before_all: bool,
    /// Print the program to standard error after each pass
    #[arg(long)]
    pub mlir_print_ir_after_all: bool,
    /// Print the program before these passes only
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    #[arg(hide_possible_values = true)]
    pub mlir_print_ir_before: Vec<String>,
    /// Print the program after these passes only
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    #[arg(hide_possible_values = true)]
    pub mlir_print_ir_after: Vec<String>,
    /// Print after a pass only if it changed the program
    #[arg(long)]
    pub mlir_print_ir_after_change: bool,
    /// Print after a pass only if it failed
    #[arg(long)]
    pub mlir_print_ir_after_failure: bool,
    /// Print the whole module, also for a pass on a function
    #[arg(long)]
    pub mlir_print_ir_module_scope: bool,
    /// Print to one file for each pass and op, in a directory tree that follows the nesting of ops
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub mlir_print_ir_tree_dir: Option<PathBuf>,
}
