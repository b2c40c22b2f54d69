//! Samples random choices and tensor elements, and encodes the elements.

use super::{Graph, join};
use tosa_opt::ElementType;

/// A distribution of tensor elements.
#[derive(Clone, Copy)]
pub enum Data {
    /// Integers from a minimum to a maximum. Floats are also multiplied by a step. Sums of small
    /// multiples of a power of two are exact in any order.
    Multiples(i64, i64, f64),
    /// Any bits for integers. For floats, many magnitudes, both zeros, infinities and NaN.
    SpecialValues,
    OneOf(&'static [f64]),
}

pub const SMALL_FLOATS: Data = Data::Multiples(-8, 8, 0.125);

const SPECIAL_FLOATS: &[f64] =
    &[0.0, -0.0, 1.0, -1.0, 0.5, 2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 3e9, -3e9];

/// The distribution of a network's activations.
pub fn get_default_data(element: ElementType) -> Data {
    match element {
        _ if element.is_float() => SMALL_FLOATS,
        ElementType::I4 => Data::Multiples(-7, 7, 1.0),
        ElementType::I16 => Data::Multiples(-32768, 32767, 1.0),
        _ => Data::Multiples(-128, 127, 1.0),
    }
}

impl Graph {
    pub fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn sample_bool(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    pub fn sample_permutation(&mut self, length: usize) -> Vec<usize> {
        let mut permutation = Vec::from_iter(0..length);
        self.random.shuffle(&mut permutation);
        permutation
    }

    /// A small shape with one dimension around a multiple of the vector length.
    pub fn sample_shape(&mut self) -> Vec<usize> {
        let rank = self.choose(&[1, 1, 2, 2, 3, 3, 4, 4, 5, 6]);
        let max_size = if rank > 4 { 3 } else { 5 };
        let mut shape = Vec::from_iter((0..rank).map(|_| self.random.usize(1..=max_size)));
        shape[self.random.usize(..rank)] = self.choose(&[1, 3, 16, 17, 33, 70, 300]);
        shape
    }

    pub fn sample_bits(&mut self, element: ElementType, count: usize, data: Data) -> Vec<u64> {
        (0..count).map(|_| self.sample_element(element, data)).collect()
    }

    fn sample_element(&mut self, element: ElementType, data: Data) -> u64 {
        match (data, element.is_float()) {
            (Data::Multiples(min, max, step), true) => {
                element.encode(self.random.i64(min..=max) as f64 * step)
            }
            (Data::Multiples(min, max, _), false) => {
                element.wrap(self.random.i64(min..=max)) as u64
            }
            (Data::SpecialValues, true) if self.random.u8(..8) == 0 => {
                element.encode(self.choose(SPECIAL_FLOATS))
            }
            (Data::SpecialValues, true) => {
                element.encode((self.random.f64() - 0.5) * 2_f64.powi(self.random.i32(-20..20)))
            }
            (Data::SpecialValues, false) => {
                element.wrap(self.random.i64(..) >> self.choose(&[0, 0, 40, 58])) as u64
            }
            (Data::OneOf(values), _) => encode_number(element, self.choose(values)),
        }
    }

    /// Replaces one random element of the `f32` tensor `bits` with each of `values`.
    pub fn insert_floats(&mut self, bits: &mut [u64], values: &[f64]) {
        for &value in values {
            bits[self.random.usize(..bits.len())] = ElementType::F32.encode(value);
        }
    }
}

pub fn encode_number(element: ElementType, value: f64) -> u64 {
    if element.is_float() { element.encode(value) } else { element.wrap(value as i64) as u64 }
}

pub fn encode_bytes(element_size: usize, bits: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(element_size * bits.len());
    for bits in bits {
        bytes.extend_from_slice(&bits.to_le_bytes()[..element_size]);
    }
    bytes
}

/// The contents of a `dense<...>` attribute: hexadecimal, except for `i1` and a splat of `i4`.
pub fn format_literal(element: ElementType, shape: &[usize], bits: &[u64]) -> String {
    match (element, bits) {
        (ElementType::Bool, [bits]) => (*bits != 0).to_string(),
        (ElementType::I4, [bits]) => (*bits as i64).to_string(),
        (ElementType::Bool, _) => {
            let rows = bits.chunks(bits.len() / shape[0]).map(|row| {
                let depth = if row.len() == 1 { shape.len() - 1 } else { 0 };
                let literal = format_literal(element, &shape[1..], row);
                format!("{}{literal}{}", "[".repeat(depth), "]".repeat(depth))
            });
            format!("[{}]", join(rows))
        }
        _ => {
            let mut literal = b"\"0x".to_vec();
            for byte in encode_bytes(element.bits().div_ceil(8) as usize, bits) {
                literal.push(b"0123456789ABCDEF"[(byte >> 4) as usize]);
                literal.push(b"0123456789ABCDEF"[(byte & 15) as usize]);
            }
            String::from_utf8(literal).unwrap() + "\""
        }
    }
}
