//! Checks tensors whose element type is narrower than its storage.

use tosa_exec::element_name;
use tosa_runtime::types::{ElementType, View};

/// Rejects values that fit the storage type of `i4` or `i48`, but not the type itself. Any byte is
/// a valid `i1`.
pub fn check_value_range(tensor: View<'_>) -> Result<(), String> {
    let element = tensor.element;
    let stored = View { element: tosa_runtime::types::scalar::storage(element), ..tensor };
    if element == ElementType::Bool || element.bits() == stored.element.bits() {
        return Ok(());
    }
    let mut values = (0..stored.count()).map(|index| stored.get::<i64>(index));
    match values.find(|&value| element.wrap(value) != value) {
        Some(value) => Err(format!("{value} is not a value of type {}", element_name(element))),
        None => Ok(()),
    }
}
