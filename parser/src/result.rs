//! The result type of the readers and writers.

pub(crate) type Result<T = ()> = std::result::Result<T, tosa_dialect::Diagnostic>;
