//! Converts `quant.qcast` and `quant.dcast` of uniformly quantized tensors.

use tosa_dialect::{
    Attr, DenseElements, Dims, FloatType, Name, NewOp, OpKind, QuantType, Type, ValueId,
};

use crate::rewrite::Rewriter;

/// Computes `clamp(round(input * (1 / scale) + zero_point))`, as the TFLite converter does.
pub(super) fn quantize(rewriter: &mut Rewriter<'_>, input: ValueId, ty: Type) -> Option<ValueId> {
    let parameters = Parameters::new(ty)?;
    let (quant, float) = (parameters.quant, parameters.float);
    let mut value = rewriter.cast(input, Type::Float(float));
    let reciprocals = quant.scale_bits.iter().map(|&bits| f64::from_bits(bits).recip());
    value = parameters.insert_op(rewriter, OpKind::Mul, value, reciprocals.collect());
    value = parameters.insert_op(rewriter, OpKind::Add, value, parameters.list_zero_points());
    // The cast saturates to the full range of the storage type.
    if let Some((min, max)) = quant.range {
        let clamp = NewOp::new(OpKind::Clamp).operands([value]).result(rewriter.ty(value));
        let clamp = clamp.attr(Name::MinVal, Attr::float(min as f64, float));
        value = rewriter.insert(clamp.attr(Name::MaxVal, Attr::float(max as f64, float)));
    }
    Some(rewriter.insert_simple(OpKind::Cast, &[value], ty))
}

/// Computes `(input - zero_point) * scale`.
pub(super) fn dequantize(rewriter: &mut Rewriter<'_>, input: ValueId, ty: Type) -> Option<ValueId> {
    let parameters = Parameters::new(rewriter.ty(input))?;
    let mut value = rewriter.cast(input, Type::Float(parameters.float));
    value = parameters.insert_op(rewriter, OpKind::Sub, value, parameters.list_zero_points());
    let scales = parameters.quant.scale_bits.iter().map(|&bits| f64::from_bits(bits));
    value = parameters.insert_op(rewriter, OpKind::Mul, value, scales.collect());
    let value = rewriter.cast(value, ty.element());
    Some(rewriter.cast_shape(value, ty))
}

/// The scales and zero points of a quantized tensor type.
struct Parameters {
    quant: &'static QuantType,
    /// The type of the arithmetic, which is at least `f32`.
    float: FloatType,
    /// The shape in which the parameters broadcast against the tensor.
    shape: Dims,
}

impl Parameters {
    fn new(ty: Type) -> Option<Self> {
        let quant = ty.element().as_quant()?;
        let mut shape = Dims::from_elem(1, ty.rank().unwrap_or(0));
        if let Some(axis) = quant.axis.map(|axis| axis as usize) {
            *shape.get_mut(axis)? = quant.scale_bits.len() as i64;
            ty.with_shape(&[ty.dim(axis)]).refine_shape(&shape[axis..=axis])?;
        }
        let float = if quant.expressed == FloatType::F64 { FloatType::F64 } else { FloatType::F32 };
        Some(Self { quant, float, shape })
    }

    fn list_zero_points(&self) -> Vec<f64> {
        self.quant.zero_points.iter().map(|&zero_point| zero_point as f64).collect()
    }

    /// Inserts the op `kind` of `value` and a constant of `numbers`, one for each scale.
    fn insert_op(
        &self,
        rewriter: &mut Rewriter<'_>,
        kind: OpKind,
        value: ValueId,
        numbers: Vec<f64>,
    ) -> ValueId {
        let ty = Type::tensor(&self.shape, Type::Float(self.float));
        let bits = numbers.into_iter().map(|number| self.float.round(number));
        let constant =
            DenseElements::from_bits(ty, bits).expect("there is a number for each scale");
        let mut operands = vec![value, rewriter.constant(constant, ty)];
        operands.extend((kind == OpKind::Mul).then(|| rewriter.scalar(1, Type::I8, 0)));
        rewriter.insert_same_type(kind, &operands)
    }
}
