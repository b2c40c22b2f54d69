//! The planner's counterpart of `AlgorithmRef`.

extern crate alloc;

use crate::scalar_core::window::WindowAlgorithm;
use crate::to_rust::{RustWriter, ToRust};
use alloc::sync::Arc;

/// An algorithm on the heap, which is written as an [`AlgorithmRef`](super::layer::AlgorithmRef).
#[derive(Clone, Debug)]
pub struct SharedAlgorithm(pub Arc<dyn WindowAlgorithm>);

impl AsRef<dyn WindowAlgorithm> for SharedAlgorithm {
    fn as_ref(&self) -> &(dyn WindowAlgorithm + 'static) {
        &*self.0
    }
}

impl ToRust for SharedAlgorithm {
    fn write_rust(&self, writer: &mut RustWriter) {
        writer.write_type("tosa_runtime::scalar_core::layer::AlgorithmRef");
        writer.write_arguments(&[&&*self.0]);
    }
}
