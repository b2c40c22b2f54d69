//! Recognizes attention in `f32`: a matrix product, elementwise ops on its scores, a softmax along the
//! keys, and a second product.

mod cursor;
pub(crate) mod layouts;
pub(crate) mod matcher;
pub(crate) mod pattern;
mod softmax;
