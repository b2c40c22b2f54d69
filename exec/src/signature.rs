//! Finds the entry function, and the names and types of its inputs and outputs.

use crate::collect::CollectVec;
use crate::error::{Error, ErrorKind};
use crate::feedback::Feedback;
use crate::spec::TensorInfo;
use tosa_dialect::{Diagnostic, Module, Op, QuantType, Type};

/// Returns the function `name`. The default is `main`, or else the only public one with a body.
pub fn find_entry_function<'m>(module: &'m Module, name: Option<&str>) -> Result<Op<'m>, Error> {
    let list_definitions = || module.functions().filter(|function| function.is_defined_function());
    let find_by_name =
        |name| list_definitions().find(|function| function.symbol_name() == Some(name));
    let get_single = |functions: Vec<Op<'m>>| (functions.len() == 1).then(|| functions[0]);
    let function = match name {
        Some(name) => find_by_name(name),
        None => find_by_name("main")
            .or_else(|| {
                get_single(list_definitions().filter(|function| function.is_public()).collect_vec())
            })
            .or_else(|| get_single(list_definitions().collect_vec())),
    };
    function.ok_or_else(|| {
        ErrorKind::UnknownFunction {
            name: name.map(str::to_owned),
            known: list_definitions().filter_map(Op::symbol_name).map(str::to_owned).collect_vec(),
        }
        .into()
    })
}

/// A function's name, inputs and outputs.
#[derive(Debug)]
pub(crate) struct Signature {
    pub function: String,
    pub offset: Option<usize>,
    pub inputs: Vec<TensorInfo>,
    pub outputs: Vec<TensorInfo>,
    /// For each input, the index of the output that is fed back to it.
    pub feedback: Vec<Option<usize>>,
}

impl Signature {
    pub fn of(function: Op<'_>, feedback: &Feedback) -> Result<Self, Error> {
        let ty = function.function_type();
        let mut inputs = describe_tensors(
            function,
            function.input_names(),
            &ty.inputs,
            function.input_quantizations(),
        )?;
        for (input, argument) in inputs.iter_mut().zip(function.body(0).arguments()) {
            input.offset = argument.location().offset.or(input.offset);
        }
        let outputs = describe_tensors(
            function,
            function.output_names(),
            &ty.results,
            function.output_quantizations(),
        )?;
        Ok(Self {
            offset: function.location().offset,
            function: function.symbol_name().unwrap_or_default().to_owned(),
            feedback: feedback.resolve(&outputs, &inputs)?,
            inputs,
            outputs,
        })
    }

    /// Returns the index of each fed-back input, with that of its output.
    pub fn list_feedback(&self) -> impl Iterator<Item = (usize, usize)> {
        self.feedback.iter().enumerate().filter_map(|(input, output)| Some((input, (*output)?)))
    }
}

fn describe_tensors(
    function: Op<'_>,
    names: Vec<String>,
    types: &[Type],
    quantized_types: Vec<Option<&QuantType>>,
) -> Result<Vec<TensorInfo>, Diagnostic> {
    let describe = |((name, &ty), quantized_type): ((String, &Type), _)| {
        let create_error = || function.error(format_args!("cannot run with the type {ty}"));
        TensorInfo::new(name, ty, quantized_type, function.location().offset)
            .ok_or_else(create_error)
    };
    names.into_iter().zip(types).zip(quantized_types).map(describe).collect()
}
