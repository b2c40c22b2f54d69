//! Compiles a TOSA function to a plan, and runs the plan.
//!
//! A [`Model`] makes a [`plan::Plan`] for each set of input shapes. A [`Session`] holds the arena that a
//! plan runs in. The stages are:
//!
//! ```text
//! Module --rewrite--> Module --fusion--> groups --lower--> LIR --memory--> offsets --codegen--> Plan
//! ```
//!
//! The LIR is verified before it becomes a plan, and [`print_plan`] prints it.

mod algorithm;
mod analysis;
mod backend;
mod binding;
mod checks;
mod codegen;
mod collect;
mod compile;
mod element;
mod error;
mod expr;
mod feedback;
mod fusion;
mod interpreter;
mod interrupt;
mod lir;
mod lower;
mod memory;
mod model;
mod options;
mod pack;
pub mod plan;
mod rewrite;
mod session;
mod signature;
mod spec;
mod storage;
mod target;
mod tensor;

pub use backend::{Backend, Compiled, Compiler, Dispatch, ExecutionContext, StepFault};
pub use binding::{Input, Outputs, TensorKey};
pub use compile::print_plan;
pub use element::TensorElement;
pub use error::{Error, ErrorKind, KernelError};
pub use feedback::Feedback;
pub use interrupt::Interrupt;
pub use model::Model;
pub use options::{Options, UserKernel, UserKernels};
pub use rewrite::PLANNER_PASSES;
pub use session::{Session, StepReport};
pub use signature::find_entry_function;
pub use spec::{TensorInfo, TensorSpec, element_name};
#[doc(hidden)]
pub use storage::guard::GuardPages;
pub use target::{InstructionSets, Target};
pub use tensor::Tensor;
