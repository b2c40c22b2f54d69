//! The empty counterparts of the items that write kernels as Rust.

/// A marker that every type implements.
pub trait ToRust {}

impl<T: ?Sized> ToRust for T {}

macro_rules! impl_to_rust {
    ($($declaration:tt)*) => {};
}
