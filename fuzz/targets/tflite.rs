//! Any `.tflite` file gives a diagnostic, or a valid module.

#![no_main]

use tosa_parser::{Options, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    // The high byte of the root offset, and the file identifier.
    let Some(header) = bytes.get_mut(3..8) else { return };
    header.copy_from_slice(b"\0TFL3");
    if let Ok(module) = tosa_parser::parse(&Source::new("input", bytes), &Options::default()) {
        tosa_dialect::verify(&module).unwrap();
    }
});
