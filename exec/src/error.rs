//! The library's error type.

use crate::collect::CollectVec;
use crate::spec::{TensorInfo, TensorSpec};
use std::error::Error as StdError;
use std::path::PathBuf;
use std::{fmt, io, iter};
use tosa_dialect::{DataError, Diagnostic, Diagnostics, Type};
use tosa_passes::PipelineError;
use tosa_runtime::types::{ElementType, Fault, FaultDetail, MAX_RANK, Violation};

/// The error that a user kernel returns.
pub type KernelError = Box<dyn StdError + Send + Sync>;

/// An error from loading, transforming, compiling or running a model. Match on [`Error::kind`].
///
/// `{}` prints the message, with the file, line, column and source line if they are known. It omits
/// the [`source`](StdError::source). `{:#}` appends the chain of sources, and so does `{:?}`, which
/// `unwrap` and a `main` that returns `Result` print.
pub struct Error(Box<ErrorData>);

struct ErrorData {
    kind: ErrorKind,
    /// The message as rendered against the source text. It replaces that of `kind`.
    report: Option<String>,
}

/// The category and the details of an [`Error`]. An `offset` is a byte offset in the source text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its variant's fields")]
pub enum ErrorKind {
    /// The parser, the verifier, the builder, a pass or the planner rejected the program.
    #[error("{}", .0.iter().map(ToString::to_string).collect_vec().join("\n"))]
    Program(Vec<Diagnostic>),
    /// A pipeline names an unknown pass or option, or has a syntax error.
    #[error(transparent)]
    Pipeline(PipelineError),
    /// The flags of `optimize` are invalid.
    #[error("{0}")]
    Flags(String),
    /// An `operation` on a file or directory failed: `"read"` or `"write"`.
    #[error("cannot {operation} '{}'", path.display())]
    File { operation: &'static str, path: PathBuf, source: io::Error },
    /// An I/O operation with no associated path failed.
    #[error(transparent)]
    Io(io::Error),
    /// `compile_models` found no model or two with one name, or was called outside a build script.
    #[error("cannot compile the models in '{}': {reason}", path.display())]
    ModelDirectory { path: PathBuf, reason: String },
    /// The named entry function does not exist, or none was named and there are several candidates.
    #[error("{}", describe_unknown_function(name.as_deref(), known))]
    UnknownFunction { name: Option<String>, known: Vec<String> },
    /// No tensor has this name or index. `role` is `"input"` or `"output"`.
    #[error("the model has no {role} {key}; its {role}s are {known:?}")]
    UnknownTensor { role: &'static str, key: String, known: Vec<String> },
    /// The number of inputs differs from the number of the function's arguments.
    #[error("the function takes {expected} input{}, but got {actual}", if *expected == 1 { "" } else { "s" })]
    InputCount { expected: usize, actual: usize, offset: Option<usize> },
    /// One call has two values for the same input.
    #[error("input {index} ({name:?}) is set twice")]
    DuplicateInput { index: usize, name: String },
    /// An input has the wrong element type or shape.
    #[error("input {index} ({:?}) must be {expected}, but is {actual}{}", expected.name, describe_invalid_shape(expected, actual))]
    InputType { index: usize, expected: TensorInfo, actual: TensorSpec },
    /// A pair of [`Options::with_feedback`](crate::Options::with_feedback) is invalid.
    #[error("cannot feed output {output:?} back to input {input:?}: {reason}")]
    Feedback { output: String, input: String, reason: String },
    /// A tensor of `expected` elements was accessed through a Rust type for `actual` elements.
    #[error("tensor {name:?} has {} elements, but was accessed as {}", Type::from(*expected), Type::from(*actual))]
    ElementType { name: String, expected: ElementType, actual: ElementType },
    /// The model has dynamic input shapes, and the session has not been given any.
    #[error("the input shapes are dynamic: set all inputs, or call `set_shapes` first")]
    ShapesUnknown,
    /// The number of elements differs from the product of the shape.
    #[error("a tensor {spec} has {} elements, but got {actual}", spec.count())]
    TensorLength { spec: TensorSpec, actual: usize },
    /// The plan needs more than [`Options::memory_limit`](crate::Options::memory_limit).
    #[error(
        "the model needs at least {needed} bytes of memory, which is over the limit of {limit}"
    )]
    MemoryLimit { needed: usize, limit: usize },
    /// An allocation failed.
    #[error("cannot allocate {bytes} bytes of memory")]
    OutOfMemory { bytes: usize },
    /// An op has no defined result for the data. `op` is its name and `offset` its byte offset in
    /// the source. `step` is the label of the step that computes it, perhaps with other ops. For a
    /// [`FaultDetail::Unpredictable`], `element_index` has the coordinates of its element.
    #[error("{op} failed: {}", describe_fault(detail, element_index))]
    Fault {
        fault: Fault,
        detail: FaultDetail,
        element_index: Vec<usize>,
        op: String,
        step: String,
        offset: Option<usize>,
    },
    /// The model needs a user's kernel that was not given.
    #[error("the model needs a kernel named {name:?}, but the registered kernels are {known:?}")]
    MissingKernel { name: String, known: Vec<String> },
    /// A user kernel returned the error `source`.
    #[error("the kernel {name:?} failed")]
    Kernel { name: String, source: KernelError, offset: Option<usize> },
    /// The [interrupt check](crate::Options::with_interrupt_check) returned the error `source`.
    #[error("the inference was interrupted")]
    Interrupted { source: KernelError },
    /// The verifier rejected a step. This is a bug in the planner, and nothing has run.
    #[error("internal error: step {step} ({kernel}) is invalid: {violation}")]
    InvalidPlan { step: usize, kernel: &'static str, violation: String },
    /// A [`Compiler`](crate::Compiler) failed.
    #[error(transparent)]
    Compiler(Box<dyn StdError + Send + Sync>),
}

impl Error {
    /// The category and the details.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Returns true if a run failed because a `REQUIRE` condition of the specification does not hold, which
    /// makes the result unpredictable. Only [`Options::strict`](crate::Options::strict) checks all of them.
    pub fn is_unpredictable(&self) -> bool {
        use FaultDetail::*;
        let ErrorKind::Fault { detail, .. } = self.kind() else { return false };
        matches!(
            detail,
            Unpredictable { .. }
                | IndexOutOfRange { .. }
                | DivisionByZero
                | ShiftOutOfRange { .. }
                | ShapeOutOfRange { .. }
        )
    }

    /// The error as diagnostics with source offsets. The messages include the chain of sources.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.build_diagnostics(format!("{}{}", self.kind(), self.format_sources()))
    }

    /// Replaces the displayed message by what `render` returns for each diagnostic.
    #[must_use]
    pub fn with_report(mut self, render: impl FnMut(&Diagnostic) -> String) -> Self {
        let diagnostics = self.build_diagnostics(self.kind().to_string());
        let report: String = diagnostics.iter().map(render).collect();
        self.0.report = Some(report.trim_end().to_owned());
        self
    }

    /// Returns the program's diagnostics, or else one diagnostic with `message`.
    fn build_diagnostics(&self, message: String) -> Vec<Diagnostic> {
        let offset = match self.kind() {
            ErrorKind::Program(diagnostics) => return diagnostics.clone(),
            ErrorKind::Fault { offset, .. }
            | ErrorKind::Kernel { offset, .. }
            | ErrorKind::InputCount { offset, .. } => *offset,
            ErrorKind::InputType { expected, .. } => expected.offset,
            _ => None,
        };
        vec![Diagnostic { offset, ..Diagnostic::new(message) }]
    }

    /// Returns `": MESSAGE"` for each error in the chain of sources.
    fn format_sources(&self) -> String {
        let sources = iter::successors(self.source(), |&source| source.source());
        sources.map(|source| format!(": {source}")).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sources = if formatter.alternate() { self.format_sources() } else { String::new() };
        let Some(report) = &self.0.report else {
            return write!(formatter, "{}{sources}", self.kind());
        };
        // The sources continue the message, which is the first line; the source excerpt follows.
        let (message, excerpt) = report.split_at(report.find('\n').unwrap_or(report.len()));
        write!(formatter, "{message}{sources}{excerpt}")
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:#}")
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        self.kind().source()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(ErrorData { kind, report: None }))
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Vec::from(diagnostics).into()
    }
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        ErrorKind::Program(diagnostics).into()
    }
}

impl From<DataError> for Error {
    fn from(error: DataError) -> Self {
        Diagnostic::new(error.to_string()).into()
    }
}

impl From<PipelineError> for Error {
    fn from(error: PipelineError) -> Self {
        ErrorKind::Pipeline(error).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

fn describe_fault(detail: &FaultDetail, element_index: &[usize]) -> String {
    let FaultDetail::Unpredictable { violation, .. } = *detail else { return detail.to_string() };
    let mut message = violation.to_string();
    if let Violation::PowerDomain { base_bits, exponent_bits } = violation {
        let [base, exponent] = [base_bits, exponent_bits].map(f64::from_bits);
        message += &format!("; got base {base:?} and exponent {exponent:?}");
    }
    if element_index.is_empty() {
        message
    } else {
        format!("{message}, at element {element_index:?}")
    }
}

/// Returns a message suffix if the type of `input` does not show why `spec` is invalid.
fn describe_invalid_shape(input: &TensorInfo, spec: &TensorSpec) -> String {
    match spec.shape.len() {
        _ if input.accepts(spec) && spec.shape.contains(&0) => {
            "; TOSA has no empty tensors".to_owned()
        }
        rank if rank > MAX_RANK => format!("; a tensor has at most {MAX_RANK} dimensions"),
        _ => String::new(),
    }
}

fn describe_unknown_function(name: Option<&str>, known: &[String]) -> String {
    match (name, known) {
        (_, []) => "the program has no function with a body".to_owned(),
        (Some(name), _) => format!("no function is named {name:?}; the functions are {known:?}"),
        (None, _) => format!("name the function to run, one of {known:?}"),
    }
}
