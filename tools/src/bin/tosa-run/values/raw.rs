//! Reads elements with no header: a `.bin` file, or the data of an `.npy` file.

use std::io::Read;

use tosa_exec::{Tensor, TensorSpec};

use crate::error::ValueError;

/// Reads the elements of `spec`. Fails unless `reader` ends exactly after them.
pub fn read_elements(
    reader: &mut dyn Read,
    spec: TensorSpec,
    is_big_endian: bool,
) -> Result<Tensor, ValueError> {
    let (element, expected) = (spec.element, spec.bytes() as u64);
    let mut tensor = Tensor::zeroed(spec)?;
    let actual = std::io::copy(&mut reader.take(expected), &mut tensor.bytes_mut())?;
    if actual != expected {
        Err(format!("expected {expected} bytes for {}, but got only {actual}", tensor.spec()))?;
    }
    if reader.read(&mut [0])? != 0 {
        Err(format!("more data follows the {expected} bytes of {}", tensor.spec()))?;
    }
    if is_big_endian {
        tensor.bytes_mut().chunks_exact_mut(element.size()).for_each(<[u8]>::reverse);
    }
    tosa_opt::check_value_range(tensor.view())?;
    Ok(tensor)
}
