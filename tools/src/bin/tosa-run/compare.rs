//! Compares two tensors within a tolerance.

use tosa_exec::TensorSpec;
use tosa_runtime::types::{ElementType, View};

/// The error that is allowed in floats. Integers must be equal.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Tolerance {
    /// The absolute tolerance for floats [default: 1e-4; f16: 1e-3; bf16: 1e-2]
    #[arg(long, value_name = "ERROR", value_parser = parse_non_negative)]
    atol: Option<f64>,

    /// The relative tolerance, which is added to it [default: 1e-4; f16: 1e-3; bf16: 1e-2]
    #[arg(long, value_name = "ERROR", value_parser = parse_non_negative)]
    rtol: Option<f64>,
}

pub fn parse_non_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| *value >= 0.0).ok_or("expected a non-negative number")
}

/// The magnitude that the relative tolerance is multiplied by.
#[derive(Clone, Copy)]
pub enum RelativeTo {
    /// That of the expected element.
    Element,
    /// The largest finite one in the expected tensor: the rounding error of a dot product scales
    /// with its terms, not with its result.
    TensorMax,
}

impl Tolerance {
    /// Describes how `actual` differs from `expected`, or returns `None` if they match.
    pub fn describe_mismatch(
        self,
        actual: View<'_>,
        expected: View<'_>,
        relative_to: RelativeTo,
    ) -> Option<String> {
        if (actual.element, actual.shape) != (expected.element, expected.shape) {
            let [expected, actual] = [expected, actual].map(TensorSpec::from);
            return Some(format!("expected {expected}, actual {actual}"));
        }
        if actual.bytes == expected.bytes {
            return None;
        }
        let compute_excess = self.create_excess_function(actual, expected, relative_to);
        let (mut mismatch_count, mut worst_index, mut max_excess) = (0, 0, 0.0);
        for index in 0..actual.count() {
            let excess = compute_excess(index);
            mismatch_count += usize::from(excess > 0.0);
            if excess > max_excess {
                (worst_index, max_excess) = (index, excess);
            }
        }
        (mismatch_count > 0).then(|| {
            format!(
                "{mismatch_count} of {} elements differ; the worst is at {:?}: expected {}, actual {}",
                actual.count(),
                unravel_index(worst_index, actual.shape),
                format_element(expected, worst_index),
                format_element(actual, worst_index),
            )
        })
    }

    /// Returns a function from an element index to that element's error minus its tolerance.
    fn create_excess_function(
        self,
        actual: View<'_>,
        expected: View<'_>,
        relative_to: RelativeTo,
    ) -> impl Fn(usize) -> f64 {
        let element = expected.element;
        let default = match element {
            ElementType::F16 => 1e-3,
            ElementType::Bf16 => 1e-2,
            _ => 1e-4,
        };
        let (atol, rtol) = (self.atol.unwrap_or(default), self.rtol.unwrap_or(default));
        let magnitudes = (0..expected.count()).map(|index| expected.get::<f64>(index).abs());
        let min_magnitude = match relative_to {
            RelativeTo::Element => 0.0,
            RelativeTo::TensorMax => {
                magnitudes.filter(|value| value.is_finite()).fold(0.0, f64::max)
            }
        };
        move |index| {
            if !element.is_float() {
                let [actual, expected] =
                    [actual, expected].map(|tensor| element.widen(tensor.get(index)));
                return actual.abs_diff(expected) as f64;
            }
            let [actual, expected]: [f64; 2] = [actual, expected].map(|tensor| tensor.get(index));
            if actual.is_finite() && expected.is_finite() {
                (actual - expected).abs() - (atol + rtol * expected.abs().max(min_magnitude))
            } else if actual == expected || (actual.is_nan() && expected.is_nan()) {
                0.0
            } else {
                f64::INFINITY
            }
        }
    }
}

/// Converts a row-major flat index to coordinates.
fn unravel_index(mut index: usize, shape: &[usize]) -> Vec<usize> {
    let mut coordinates = shape.to_vec();
    for size in coordinates.iter_mut().rev() {
        (index, *size) = (index / *size, index % *size);
    }
    coordinates
}

/// Formats the element at `index` with enough digits to round-trip.
fn format_element(tensor: View<'_>, index: usize) -> String {
    match tensor.element {
        ElementType::F64 => format!("{:?}", tensor.get::<f64>(index)),
        float if float.is_float() => format!("{:?}", tensor.get::<f64>(index) as f32),
        integer => integer.widen(tensor.get(index)).to_string(),
    }
}
