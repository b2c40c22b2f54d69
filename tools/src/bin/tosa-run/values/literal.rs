//! Tensors as `iree-run-module` writes and reads them: `2x2xi8=[1 2][3 4]`.

use std::fmt;

use tosa_exec::{Tensor, TensorSpec, element_name};
use tosa_runtime::reference::{RefTile, ReferenceKernel};
use tosa_runtime::types::{ElementType, View};

use super::npy;
use crate::error::ValueError;

/// The significant digits of a printed float.
const SIGNIFICANT_DIGITS: i32 = 6;

/// Parses a type such as `2x3xf32`.
pub fn parse_spec(text: &str) -> Result<TensorSpec, ValueError> {
    let mut parts = text.trim().rsplit('x');
    let name = parts.next().unwrap_or_default();
    let signless = name.strip_prefix('s').filter(|rest| rest.starts_with('i')).unwrap_or(name);
    let element = npy::find_element_type(signless)
        .ok_or_else(|| format!("expected a type such as 2x3xf32, but got '{text}'"))?;
    let parse_size = |size: &str| size.parse().map_err(|_| format!("'{size}' is not a size"));
    Ok(TensorSpec { element, shape: parts.rev().map(parse_size).collect::<Result<_, _>>()? })
}

/// Parses all elements, or a single one to splat. Brackets and commas are only separators.
pub fn parse_elements(spec: TensorSpec, text: &str) -> Result<Tensor, ValueError> {
    let tokens = text.split(|c: char| c.is_whitespace() || "[],".contains(c));
    let numbers =
        tokens.filter(|token| !token.is_empty()).map(|token| parse_number(token, spec.element));
    let numbers: Vec<i64> = numbers.collect::<Result<_, _>>()?;
    if numbers.len() != spec.count() && numbers.len() != 1 {
        Err(format!("expected {} elements for {spec}, but got {}", spec.count(), numbers.len()))?;
    }
    let mut tensor = Tensor::zeroed(spec)?;
    if let [bits] = numbers[..] {
        let (element, shape) = (tensor.element(), vec![1; tensor.shape().len()]);
        let scalar = View { element, shape: &shape, bytes: &bits.to_le_bytes()[..element.size()] };
        RefTile.run(&[scalar], &mut [tensor.view_mut()])?;
    } else {
        tensor.view_mut().store(0, &numbers);
    }
    Ok(tensor)
}

/// Returns the bits of the element `token`.
fn parse_number(token: &str, element: ElementType) -> Result<i64, ValueError> {
    let bits = match (element, token) {
        (ElementType::Bool, "true" | "false") => Some(i64::from(token == "true")),
        _ if element.is_float() => parse_float(token, element).map(u64::cast_signed),
        _ => {
            let (min, max) = element.range();
            let value = token.parse::<i128>().ok();
            value.filter(|value| (min..=max).contains(value)).map(|value| value as i64)
        }
    };
    Ok(bits.ok_or_else(|| format!("'{token}' is not a value of type {}", element_name(element)))?)
}

/// Rounds to `element`. Returns `None` on overflow, or if the type lacks the infinity in `token`.
fn parse_float(token: &str, element: ElementType) -> Option<u64> {
    let value: f64 = token.parse().ok()?;
    let bits = match element {
        ElementType::F32 => token.parse::<f32>().ok()?.to_bits().into(),
        _ => element.encode(value),
    };
    let rounded = element.decode(bits);
    let is_inf_or_nan = !token.contains(|c: char| c.is_ascii_digit());
    (rounded.is_finite() || (is_inf_or_nan && rounded.is_nan() == value.is_nan())).then_some(bits)
}

/// Displays a tensor's type and at most `limit` of its elements.
pub struct Literal<'a> {
    pub tensor: View<'a>,
    pub limit: usize,
}

impl fmt::Display for Literal<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}=", TensorSpec::from(self.tensor))?;
        let (count, inner_shape) =
            (self.tensor.count(), self.tensor.shape.get(1..).unwrap_or_default());
        // The number of brackets that close and reopen before the element at `index`.
        let count_brackets = |index: usize| {
            let mut stride = 1;
            let is_boundary = |size: &&usize| {
                stride *= **size;
                index.is_multiple_of(stride)
            };
            inner_shape.iter().rev().take_while(is_boundary).count()
        };
        for index in 0..count {
            let depth = count_brackets(index);
            if index > 0 {
                out.write_str(&"]".repeat(depth))?;
            }
            out.write_str(&"[".repeat(depth))?;
            if index == self.limit {
                out.write_str("...")?;
                break;
            }
            out.write_str(if index > 0 && depth == 0 { " " } else { "" })?;
            if self.tensor.element.is_float() {
                out.write_str(&format_general(self.tensor.get(index)))?;
            } else {
                write!(out, "{}", self.tensor.element.widen(self.tensor.get(index)))?;
            }
        }
        out.write_str(&"]".repeat(if count > 0 { inner_shape.len() } else { 0 }))
    }
}

/// Formats `value` as C's `%G` does.
fn format_general(value: f64) -> String {
    let scientific = format!("{value:.*E}", SIGNIFICANT_DIGITS as usize - 1);
    let Some((digits, exponent)) = scientific.split_once('E') else {
        return scientific.to_uppercase();
    };
    let exponent: i32 = exponent.parse().expect("Rust prints a decimal exponent");
    let trim_zeros = |digits: &str| {
        let trimmed = if digits.contains('.') { digits.trim_end_matches('0') } else { digits };
        trimmed.trim_end_matches('.').to_owned()
    };
    if (-4..SIGNIFICANT_DIGITS).contains(&exponent) {
        trim_zeros(&format!("{value:.*}", (SIGNIFICANT_DIGITS - 1 - exponent) as usize))
    } else {
        format!("{}E{exponent:+03}", trim_zeros(digits))
    }
}
