//! The outputs that become inputs of the next inference.

use crate::binding::TensorKey;
use crate::error::{Error, ErrorKind};
use crate::spec::TensorInfo;

/// The outputs that are fed back. [`Options::with_feedback`](crate::Options::with_feedback) adds one.
#[derive(Clone, Debug, Default)]
pub struct Feedback(Vec<[OwnedKey; 2]>);

#[derive(Clone, Debug)]
enum OwnedKey {
    Index(usize),
    Name(String),
}

impl OwnedKey {
    fn find_index(&self, role: &'static str, tensors: &[TensorInfo]) -> Result<usize, Error> {
        match self {
            Self::Index(index) => TensorKey::Index(*index),
            Self::Name(name) => TensorKey::Name(name),
        }
        .find_index(role, tensors)
    }
}

impl Feedback {
    pub(crate) fn add(&mut self, output: TensorKey<'_>, input: TensorKey<'_>) {
        self.0.push([output, input].map(|key| match key {
            TensorKey::Index(index) => OwnedKey::Index(index),
            TensorKey::Name(name) => OwnedKey::Name(name.to_owned()),
        }));
    }

    /// Returns, for each of `inputs`, the index of the output that is fed back to it.
    pub(crate) fn resolve(
        &self,
        outputs: &[TensorInfo],
        inputs: &[TensorInfo],
    ) -> Result<Vec<Option<usize>>, Error> {
        let (mut sources, mut is_fed_back) = (vec![None; inputs.len()], vec![false; outputs.len()]);
        for [output, input] in &self.0 {
            let (output, input) =
                (output.find_index("output", outputs)?, input.find_index("input", inputs)?);
            let reason = if sources[input].replace(output).is_some() {
                "the input already receives an output".to_owned()
            } else if std::mem::replace(&mut is_fed_back[output], true) {
                "the output is already fed back".to_owned()
            } else if outputs[output].element != inputs[input].element {
                describe_type_mismatch(&outputs[output], &inputs[input])
            } else {
                continue;
            };
            return Err(create_feedback_error(&outputs[output], &inputs[input], reason));
        }
        Ok(sources)
    }
}

pub(crate) fn describe_type_mismatch(output: &dyn std::fmt::Display, input: &TensorInfo) -> String {
    format!("the output is {output}, but the input must be {input}")
}

pub(crate) fn create_feedback_error(
    output: &TensorInfo,
    input: &TensorInfo,
    reason: String,
) -> Error {
    ErrorKind::Feedback { output: output.name.clone(), input: input.name.clone(), reason }.into()
}
