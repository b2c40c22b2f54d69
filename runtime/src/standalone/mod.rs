//! The support code of emitted models: metadata, memory and errors.

pub mod instance;
pub mod network;
pub mod run;
