//! The scales and zero points of a function's inputs and outputs.

use super::Op;
use crate::{Attr, Name, QuantType, Type};

impl Op<'_> {
    /// The quantized type of each argument of a function: its element type, or else its
    /// `tosa.quantization` attribute. `None` for an argument that has neither.
    pub fn input_quantizations(self) -> Vec<Option<&'static QuantType>> {
        collect_quantizations(self, Name::ArgAttrs, &self.function_type().inputs)
    }

    /// As [`Op::input_quantizations`], for the results.
    pub fn output_quantizations(self) -> Vec<Option<&'static QuantType>> {
        collect_quantizations(self, Name::ResAttrs, &self.function_type().results)
    }
}

fn collect_quantizations(
    function: Op<'_>,
    attrs: Name,
    types: &[Type],
) -> Vec<Option<&'static QuantType>> {
    let lists = function.attr(attrs).and_then(Attr::as_array).unwrap_or_default();
    let find_quantization = |(index, ty): (usize, &Type)| {
        ty.element().as_quant().or_else(|| {
            let quantized = lists.get(index)?.as_dict()?.get(Name::Quantization)?.as_type()?;
            // A pass may have changed the element type, after which the attribute does not apply.
            quantized.as_quant().filter(|_| quantized.storage() == ty.element())
        })
    };
    types.iter().enumerate().map(find_quantization).collect()
}
