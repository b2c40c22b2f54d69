//! Optimizes, runs and compiles TOSA models.
//!
//! [`load`] reads a model at run time, and each thread runs it through its own [`Session`]:
//!
//! ```
//! use tosa_opt::Input;
//!
//! let model = tosa_opt::load("../examples/models/xor.mlir")?;
//! let mut session = model.session()?;
//! let outputs = session.run_borrowed(&[Input::new("bits", &[2, 2], &[0.0_f32, 1.0, 1.0, 1.0])])?;
//! assert_eq!(outputs.values::<f32>("xor")?, [1.0, 0.0]);
//! # Ok::<(), tosa_opt::Error>(())
//! ```
//!
//! `compile_models` compiles a directory of models to Rust code from a build script, so that the
//! program itself has no dependency. [`parse`], [`dialect`] and [`passes`] read, build and transform
//! the IR. The errors of all of them convert to [`Error`].
//!
//! | Default feature | Enables |
//! | --- | --- |
//! | `emit` | `compile_models`, `Generator` and the module `emit` |
//! | `half` | `f16` and `bf16` tensors, with the types of the `half` crate |
//! | `cli` | `optimize`, `opt_main` and the programs `tosa-opt` and `tosa-run`; implies `emit` |

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "emit")]
mod generate;
mod inspect;
mod load;
#[cfg(feature = "cli")]
mod opt;
mod profile;
pub mod reference_model;
#[cfg(feature = "emit")]
mod replacement;
mod summary;
mod value_range;

#[cfg(feature = "emit")]
pub use generate::{Generator, compile_models};
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use inspect::{render_svg, summarize};
pub use load::{load, load_detached, load_source, load_with, locate_error, open_source, parse};
#[cfg(feature = "cli")]
pub use opt::{opt_main, opt_main_with, optimize};
pub use profile::{Profile, StepCost};
#[cfg(feature = "emit")]
pub use tosa_emit as emit;
pub use tosa_exec::{
    Backend, Error, ErrorKind, Input, KernelError, Model, Options, Outputs, Session, Target,
    Tensor, TensorElement, TensorInfo, TensorKey, TensorSpec,
};
pub use tosa_parser::Source;
pub use tosa_runtime::simd::Level;
pub use tosa_runtime::types::{
    Call, CheckedOperation, CheckedQuantity, ElementType, Fault, FaultDetail, Quantization,
    QuantizedInteger, Scalar, View, ViewMut, Violation,
};
pub use value_range::check_value_range;
pub use {
    tosa_dialect as dialect, tosa_exec as exec, tosa_parser as parser, tosa_passes as passes,
};
