//! Describes a step in terms of the source program.

use crate::analysis::ops::get_spec;
use crate::collect::CollectVec;
use crate::spec::TensorSpec;
use tosa_dialect::{Location, Op, Type, Value, ValueId};

/// The most operands, or results, whose types a description lists.
const MAX_LISTED_VALUES: usize = 3;

/// The most ops whose names a label lists.
const MAX_LISTED_OPS: usize = 5;

/// A TOSA value that a step completes.
#[derive(Clone)]
pub(crate) struct CompletedValue {
    pub id: ValueId,
    pub location: Location,
    pub spec: TensorSpec,
}

/// An op of the source program, as a runtime error reports it.
#[derive(Clone, Debug)]
pub struct SourceOp {
    /// The op's full name, such as `tosa.gather`.
    pub name: String,
    /// The op's source location.
    pub location: Location,
    /// For a check of a strict run, the shape of the tensor whose element an error names. Otherwise empty.
    pub checked_shape: Vec<usize>,
}

/// What profiles, error messages and the comments of emitted code say about a step.
#[derive(Clone)]
pub(crate) struct StepMetadata {
    /// What the step computes, such as `conv2d+rescale+clamp`.
    pub label: String,
    pub operand_types: String,
    pub result_types: String,
    pub mac_count: u64,
    /// The source location of the step's main op.
    pub location: Location,
    /// The ops that a `KernelFault::op_index` refers to.
    pub checked_ops: Vec<SourceOp>,
    pub completed: Vec<CompletedValue>,
}

impl StepMetadata {
    /// A step that computes `results` from `operands`, at the location of its first result.
    pub fn new(label: impl Into<String>, operands: &[Value<'_>], results: &[Value<'_>]) -> Self {
        let source = results.first().or(operands.first());
        let complete = |&value: &Value<'_>| CompletedValue {
            id: value.id(),
            location: value.location().clone(),
            spec: get_spec(value),
        };
        Self {
            label: label.into(),
            operand_types: format_types(operands),
            result_types: format_types(results),
            mac_count: 0,
            location: source.map(|value| value.location().clone()).unwrap_or_default(),
            checked_ops: Vec::new(),
            completed: results.iter().map(complete).collect_vec(),
        }
    }

    /// A step that computes one op.
    pub fn of_op(op: Op<'_>) -> Self {
        let is_parameter = |value: &Value<'_>| {
            value.constant().is_some_and(|constant| constant.element_count() == 1)
                || matches!(value.ty(), Type::Shape(_))
        };
        let others = op.operands().skip(1).filter(|value| !is_parameter(value));
        let operands = op.operands().take(1).chain(others).collect_vec();
        let metadata = Self::new(make_label([op]), &operands, &op.results().collect_vec());
        Self { mac_count: count_macs(op), ..metadata.with_source(op) }
    }

    /// A step that only moves or converts `value`.
    pub fn of_transfer(label: &str, value: Value<'_>) -> Self {
        Self::new(label, &[value], &[value]).into_partial()
    }

    /// Sets the ops that can fail at run time, in the order in which the kernel checks them.
    pub fn with_checked_ops<'m>(self, ops: impl IntoIterator<Item = Op<'m>>) -> Self {
        let describe = |op: Op<'_>| SourceOp {
            name: op.name().to_owned(),
            location: op.location().clone(),
            checked_shape: Vec::new(),
        };
        Self { checked_ops: ops.into_iter().map(describe).collect_vec(), ..self }
    }

    /// Sets the op whose location the step has.
    pub fn with_source(self, op: Op<'_>) -> Self {
        Self { location: op.location().clone(), ..self }
    }

    /// Puts the name of an algorithm before the label.
    pub fn with_prefix(self, prefix: &str) -> Self {
        Self { label: format!("{prefix} {}", self.label), ..self }
    }

    /// States that a later step completes the results.
    pub fn into_partial(self) -> Self {
        Self { completed: Vec::new(), ..self }
    }

    /// A step that computes this and then `consumer`, which is the only user of its results.
    pub fn merge(self, consumer: Self) -> Self {
        Self {
            label: format!("{}, {}", self.label, consumer.label),
            operand_types: self.operand_types,
            mac_count: self.mac_count + consumer.mac_count,
            ..consumer
        }
    }
}

fn format_types(values: &[Value<'_>]) -> String {
    let listed = values.iter().take(MAX_LISTED_VALUES);
    let mut types = listed.map(|&value| get_spec(value).to_string()).collect_vec();
    if values.len() > MAX_LISTED_VALUES {
        types.push(format!("and {} more", values.len() - MAX_LISTED_VALUES));
    }
    types.join(", ")
}

/// Returns the label of a step that computes `ops`.
pub(crate) fn make_label<'m>(ops: impl IntoIterator<Item = Op<'m>>) -> String {
    let names = ops.into_iter().map(|op| op.name().trim_start_matches("tosa.")).collect_vec();
    if names.len() <= MAX_LISTED_OPS {
        return names.join("+");
    }
    let (listed, others) = names.split_at(MAX_LISTED_OPS - 1);
    format!("{}+{} more", listed.join("+"), others.len())
}

/// Returns the multiply-accumulate operations that define a convolution or a matrix product.
pub(crate) fn count_macs(op: Op<'_>) -> u64 {
    tosa_passes::count_macs(op).unwrap_or(0)
}
