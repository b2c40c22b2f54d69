//! The trait `ToRust`, its writer, and its implementations for standard types.

extern crate alloc;

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Debug;
use core::ops::Range;

/// A value that can be written as a constant Rust expression.
pub trait ToRust: Debug {
    /// Appends the expression that constructs `self` to `writer`.
    fn write_rust(&self, writer: &mut RustWriter);
}

/// Formats expressions, and records the runtime types that they need in scope.
#[derive(Debug, Default)]
pub struct RustWriter {
    text: String,
    type_paths: BTreeSet<&'static str>,
}

impl RustWriter {
    /// Returns `value` as an expression on one line, in which type names are unqualified.
    pub fn format(&mut self, value: &dyn ToRust) -> String {
        value.write_rust(self);
        core::mem::take(&mut self.text)
    }

    /// Returns the paths, relative to this crate's root, of the types in all expressions so far.
    pub fn type_paths(&self) -> impl Iterator<Item = &'static str> {
        self.type_paths.iter().map(|path| path.split_once("::").map_or(*path, |(_, rest)| rest))
    }

    pub(crate) fn write_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Writes the last segment of `path`, which starts with this crate's name, and records `path`.
    pub(crate) fn write_type(&mut self, path: &'static str) {
        self.write_text(path.rsplit_once(':').map_or(path, |(_, name)| name));
        self.type_paths.insert(path);
    }

    /// Writes `Type::specialize::<first, second>()` for the type at `path`.
    pub(crate) fn write_specialization(&mut self, path: &'static str, constants: &[&dyn ToRust]) {
        self.write_type(path);
        self.write_list("::specialize::<", &mut constants.iter().copied(), ">()");
    }

    /// Writes `(first, second)`.
    pub(crate) fn write_arguments(&mut self, arguments: &[&dyn ToRust]) {
        self.write_list("(", &mut arguments.iter().copied(), ")");
    }

    /// Writes ` { name: value, other_name: other_value }`.
    pub(crate) fn write_fields(&mut self, fields: &[(&str, &dyn ToRust)]) {
        for (index, &(name, value)) in fields.iter().enumerate() {
            self.text.extend([if index == 0 { " { " } else { ", " }, name, ": "]);
            value.write_rust(self);
        }
        self.write_text(" }");
    }

    fn write_list(
        &mut self,
        opening: &str,
        items: &mut dyn Iterator<Item = &dyn ToRust>,
        closing: &str,
    ) {
        self.write_text(opening);
        for (index, item) in items.enumerate() {
            self.write_text(if index == 0 { "" } else { ", " });
            item.write_rust(self);
        }
        self.write_text(closing);
    }
}

macro_rules! impl_for_scalars {
    ($($scalar:ty),+) => {$(
        impl ToRust for $scalar {
            fn write_rust(&self, writer: &mut RustWriter) {
                writer.write_text(&self.to_string());
            }
        }
    )+};
}

impl_for_scalars!(bool, u8, u16, u32, u64, usize, i32, i64);

impl<T: ToRust> ToRust for Option<T> {
    fn write_rust(&self, writer: &mut RustWriter) {
        let Some(value) = self else { return writer.write_text("None") };
        writer.write_text("Some");
        writer.write_arguments(&[value]);
    }
}

impl ToRust for Range<usize> {
    fn write_rust(&self, writer: &mut RustWriter) {
        self.start.write_rust(writer);
        writer.write_text("..");
        self.end.write_rust(writer);
    }
}

impl<T: ToRust> ToRust for [T] {
    fn write_rust(&self, writer: &mut RustWriter) {
        writer.write_list("[", &mut self.iter().map(|item| item as &dyn ToRust), "]");
    }
}

impl<T: ToRust, const N: usize> ToRust for [T; N] {
    fn write_rust(&self, writer: &mut RustWriter) {
        self[..].write_rust(writer);
    }
}

/// Written as an array: kernels are generic over their list types.
impl<T: ToRust> ToRust for Vec<T> {
    fn write_rust(&self, writer: &mut RustWriter) {
        self[..].write_rust(writer);
    }
}

impl<T: ToRust + ?Sized> ToRust for &T {
    fn write_rust(&self, writer: &mut RustWriter) {
        writer.write_text("&");
        T::write_rust(self, writer);
    }
}

/// Written as a reference: kernels are generic over their pointer types.
impl<T: ToRust + ?Sized> ToRust for Box<T> {
    fn write_rust(&self, writer: &mut RustWriter) {
        <&T>::write_rust(&&**self, writer);
    }
}
