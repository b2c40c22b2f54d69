//! Casts to and from block-scaled tensors, in which consecutive elements share a power of two.

use crate::math::power_of_two;
use crate::reference::kernel::ReferenceKernel;
use crate::types::{ElementType, FaultDetail, View, ViewMut};

/// The number of elements that share a scale.
pub const SCALE_BLOCK_SIZE: usize = 32;

/// `cast_from_block_scaled`.
#[derive(Clone, Copy)]
pub struct RefCastFromBlockScaled;

impl_to_rust!(RefCastFromBlockScaled);

impl ReferenceKernel for RefCastFromBlockScaled {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (data, scales) = (&operands[0], &operands[1]);
        let decoded: [f64; 256] = core::array::from_fn(|bits| data.element.decode(bits as u64));
        let blocks = data.bytes.as_chunks::<SCALE_BLOCK_SIZE>().0;
        for (index, (block, &scale)) in blocks.iter().zip(scales.bytes).enumerate() {
            let scale = ElementType::F8E8M0.decode(scale.into());
            let values = block.map(|bits| decoded[usize::from(bits)] * scale);
            results[0].store(index * SCALE_BLOCK_SIZE, &values);
        }
        Ok(())
    }
}

/// `cast_to_block_scaled`. Each scale is the smallest with which no element overflows, and is NaN
/// for a block with an infinity or a NaN.
#[derive(Clone, Copy)]
pub struct RefCastToBlockScaled;

impl_to_rust!(RefCastToBlockScaled);

impl ReferenceKernel for RefCastToBlockScaled {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let threshold = get_overflow_threshold(results[0].element);
        let mut values = [0.0f64; SCALE_BLOCK_SIZE];
        for index in 0..results[1].bytes.len() {
            operands[0].load(index * SCALE_BLOCK_SIZE, &mut values);
            // Magnitudes have the order of their bits, and NaN is the largest.
            let max_bits = values.iter().fold(0, |max, value| value.abs().to_bits().max(max));
            let (scale_bits, factor) = if f64::from_bits(max_bits).is_finite() {
                // The difference has the exponent of the quotient, rounded down.
                let difference = max_bits as i64 - threshold as i64;
                let exponent = ((difference >> 52) + 1).clamp(-127, 127) as i32;
                ((exponent + 127) as u8, power_of_two(-exponent))
            } else {
                (u8::MAX, f64::NAN)
            };
            results[1].bytes[index] = scale_bits;
            results[0].store(index * SCALE_BLOCK_SIZE, &values.map(|value| value * factor));
        }
        Ok(())
    }
}

/// Returns the bits of the smallest `f64` that rounds to more than the maximum of `element`.
fn get_overflow_threshold(element: ElementType) -> u64 {
    match element {
        ElementType::F4E2M1 => 7.0f64.to_bits(),
        ElementType::F6E2M3 => 7.75f64.to_bits(),
        ElementType::F6E3M2 => 30.0f64.to_bits(),
        // The maximum, 448, is even, so the tie rounds down.
        ElementType::F8E4M3 => 464.0f64.to_bits() + 1,
        ElementType::F8E5M2 => 61440.0f64.to_bits(),
        _ => (127.5f64 / 64.0).to_bits(),
    }
}
