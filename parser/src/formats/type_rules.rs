//! Creates the types that have constraints of their own, for MLIR text and bytecode.

use tosa_dialect::limits::MAX_RANK;
use tosa_dialect::{Attr, Dims, IntType, QuantType, Signedness, TensorType, Type};

/// MLIR's limit on the width of an integer type.
pub(super) const MAX_INT_WIDTH: u32 = (1 << 24) - 1;

pub(super) fn check_rank(rank: usize) -> Result<(), String> {
    match rank {
        ..=MAX_RANK => Ok(()),
        _ => Err(format!("a tensor may have at most {MAX_RANK} dimensions")),
    }
}

pub(super) fn create_tensor_type(
    shape: Option<Dims>,
    element: Type,
    encoding: Option<Attr>,
) -> Result<Type, String> {
    match element {
        Type::Opaque(text) if text.as_str() != "none" => {}
        Type::Opaque(_) | Type::Tensor(_) | Type::Function(_) => {
            return Err(format!("a tensor cannot hold {element}"));
        }
        _ => {}
    }
    Ok(TensorType { shape, element, encoding }.into())
}

/// The unchecked fields of a [`QuantType`].
pub(super) struct QuantParts {
    storage: Type,
    expressed: Type,
    pub range: Option<(i64, i64)>,
    pub axis: Option<u32>,
    pub scale_bits: Vec<u64>,
    pub zero_points: Vec<i64>,
}

impl QuantParts {
    pub fn new(storage: Type, expressed: Type) -> Self {
        Self {
            storage,
            expressed,
            range: None,
            axis: None,
            scale_bits: Vec::new(),
            zero_points: Vec::new(),
        }
    }

    pub fn build(self) -> Result<Type, String> {
        let Self { storage, expressed, range, axis, scale_bits, zero_points } = self;
        let invalid = |reason: &str| Err(format!("a quantized type {reason}"));
        let Type::Int(IntType { width: width @ 1..=32, signedness }) = storage else {
            return invalid("is stored in integers of 1 to 32 bits");
        };
        let (storage, full_range) = match signedness {
            Signedness::Unsigned => (IntType { width, signedness }, (0, (1 << width) - 1)),
            _ => {
                let signless = IntType { width, signedness: Signedness::Signless };
                (signless, (-1 << (width - 1), (1 << (width - 1)) - 1))
            }
        };
        let range = range.filter(|&range| range != full_range);
        if range.is_some_and(|(min, max)| min < full_range.0 || max > full_range.1 || min >= max) {
            return invalid("needs a range within that of its storage");
        }
        let Type::Float(expressed) = expressed else {
            return invalid("needs a float as its expressed type");
        };
        let is_valid = |&bits: &u64| f64::from_bits(bits) > 0.0 && f64::from_bits(bits).is_finite();
        if scale_bits.is_empty() || !scale_bits.iter().all(is_valid) {
            return invalid("needs positive, finite scales");
        } else if scale_bits.len() != zero_points.len() {
            return invalid("needs one zero point for each scale");
        }
        Ok(QuantType { storage, range, expressed, axis, scale_bits, zero_points }.into())
    }
}
