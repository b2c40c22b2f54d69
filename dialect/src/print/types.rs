//! Prints types.

use super::writer::Writer;
use crate::{DYNAMIC, FloatType, IntType, QuantType, Signedness, TensorType, Type};

impl Writer<'_> {
    /// Prints a type. A module has few distinct tensor types, so their text is cached.
    pub fn write_ty(&mut self, ty: Type) {
        let Type::Tensor(tensor) = ty else { return self.write_type_uncached(ty) };
        if let Some(text) = self.type_cache.get(&tensor) {
            return self.text.push_str(text);
        }
        let text = self.capture(|writer| writer.write_type_uncached(ty));
        self.push(&text);
        self.type_cache.insert(tensor, text.into());
    }

    pub fn write_type_uncached(&mut self, ty: Type) {
        match ty {
            Type::Int(IntType { width, signedness }) => {
                self.push(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.write_int(width);
            }
            Type::Float(float) => self.push(float.name()),
            Type::Index => self.push("index"),
            Type::MxInt8 => self.push("!tosa.mxint8"),
            Type::BlockScaled(value, scales) => {
                self.push("!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:");
                self.write_type_uncached(value.to_type());
                if let Some(scales) = scales {
                    self.push(", {");
                    self.write_list(scales.iter(), |writer, &bits| {
                        writer.write_number(bits.into(), Type::F8E8M0);
                    });
                    self.push("}");
                }
                self.push(">");
            }
            Type::Shape(rank) => {
                self.push("!tosa.shape<");
                self.write_int(rank);
                self.push(">");
            }
            Type::Tensor(tensor) => self.write_tensor(&tensor),
            Type::Quant(quant) => self.write_quant(&quant),
            Type::Function(function) => {
                self.write_signature(
                    function.inputs.iter().copied(),
                    function.results.iter().copied(),
                );
            }
            Type::Opaque(text) => self.push(&text),
        }
    }

    pub fn write_types(&mut self, types: impl Iterator<Item = Type>) {
        self.write_list(types, Self::write_ty);
    }

    /// `(inputs) -> results`.
    pub fn write_signature(
        &mut self,
        inputs: impl Iterator<Item = Type>,
        results: impl ExactSizeIterator<Item = Type> + Clone,
    ) {
        self.push("(");
        self.write_types(inputs);
        self.push(")");
        self.write_arrow(results);
    }

    /// ` -> results`.
    pub fn write_arrow(&mut self, results: impl ExactSizeIterator<Item = Type> + Clone) {
        let is_bare = results.len() == 1 && results.clone().all(|ty| ty.as_function().is_none());
        self.push(if is_bare { " -> " } else { " -> (" });
        self.write_types(results);
        self.push(if is_bare { "" } else { ")" });
    }

    fn write_tensor(&mut self, tensor: &TensorType) {
        self.push(if tensor.shape.is_some() { "tensor<" } else { "tensor<*x" });
        for &size in tensor.shape.iter().flatten() {
            match size {
                DYNAMIC => self.push("?"),
                _ => self.write_int(size),
            }
            self.push("x");
        }
        self.write_type_uncached(tensor.element);
        if let Some(encoding) = &tensor.encoding {
            self.push(", ");
            self.write_attr(encoding);
        }
        self.push(">");
    }

    fn write_quant(&mut self, quant: &QuantType) {
        let sign = if quant.storage.is_unsigned() { 'u' } else { 'i' };
        write!(self, "!quant.uniform<{sign}{}", quant.storage.width);
        if let Some((min, max)) = quant.range {
            write!(self, "<{min}:{max}>");
        }
        write!(self, ":{}", quant.expressed.name());
        match quant.axis {
            Some(axis) => write!(self, ":{axis}, {{"),
            None => self.push(", "),
        }
        for (index, (&scale, &zero)) in quant.scale_bits.iter().zip(&quant.zero_points).enumerate()
        {
            self.push(if index > 0 { "," } else { "" });
            self.write_float(scale, FloatType::F64);
            if zero != 0 {
                write!(self, ":{zero}");
            }
        }
        self.push(if quant.axis.is_some() { "}>" } else { ">" });
    }
}
