//! Runs each model of the registry `models.rs` on pseudorandom inputs, and prints a hash of each output.
//! `.ci/cortex-m` compares these between the host and emulated microcontrollers.

#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod board;
mod models;

use core::fmt::{self, Write};
use models::{ElementType, Instance};

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        #[cfg(target_os = "none")]
        board::print_text(text);
        #[cfg(not(target_os = "none"))]
        print!("{text}");
        Ok(())
    }
}

/// One step of FNV-1a.
fn hash_byte(hash: u32, byte: &u8) -> u32 {
    (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193)
}

#[inline(never)]
fn main() {
    let (mut arena, mut random) = ([0; 128 << 10], 1);
    for network in models::NETWORKS {
        let mut instance = Instance::new(network, &mut arena);
        for input in network.inputs() {
            for bytes in
                instance.input(input.name).unwrap().bytes.chunks_exact_mut(input.element.size())
            {
                random = hash_byte(random, &((random >> 24) as u8 | 1));
                let float = (random >> 8) as f32 / (1 << 22) as f32 - 2.0;
                let bits = if input.element == ElementType::F32 {
                    float.to_bits()
                } else {
                    random.rotate_left(16)
                };
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
            }
        }
        instance.run().unwrap();
        for output in network.outputs() {
            let hash = instance.output(output.name).unwrap().bytes.iter().fold(1, hash_byte);
            writeln!(Console, "{} {} {hash:08x}", network.name(), output.name).unwrap();
        }
    }
}
