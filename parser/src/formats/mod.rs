//! One module for each file format, and the parts that several formats share. The crate
//! `tosa-tflite` imports `.tflite` files.

pub(crate) mod bytecode;
mod op_names;
pub(crate) mod text;
pub(crate) mod tosa_flatbuffer;
mod type_rules;
