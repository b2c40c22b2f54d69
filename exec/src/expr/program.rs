//! An expression graph with the result and the description of the step that evaluates it.

use super::graph::ExprGraph;
use super::node::NodeId;
use crate::lir::metadata::StepMetadata;
use tosa_dialect::Value;

/// An expression to evaluate.
pub(crate) struct Program<'m> {
    pub graph: ExprGraph<'m>,
    pub result: NodeId,
    pub metadata: StepMetadata,
    /// The value that copies of the inputs are described as moving.
    pub subject: Value<'m>,
}
