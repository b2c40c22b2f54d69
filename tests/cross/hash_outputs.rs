//! Runs each model of the registry `models.rs` on pseudorandom inputs, with the instruction set that
//! the first argument names, and prints a hash of each output. `.ci/cross` compares these between
//! architectures. Without an argument, it prints the instruction sets that it detects.

mod models;

use models::{ElementType, Instance, Level};
use std::hash::{DefaultHasher, Hasher};

fn hash_bytes(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Converts `random` to the bits of a value of type `element`. Floats have a magnitude below 2.
fn sample_bits(element: ElementType, random: u64) -> u64 {
    let float = (random >> 40) as f32 / (1 << 22) as f32 - 2.0;
    match element {
        ElementType::Bool => random & 1,
        ElementType::I4 => (random as i64 >> 60) as u64,
        ElementType::U4 => random >> 60,
        ElementType::I48 => (random as i64 >> 16) as u64,
        // These clear the highest bit of the exponent.
        ElementType::F8E4M3 | ElementType::F8E5M2 => random & 0xbf,
        ElementType::F16 => random & 0xbfff,
        ElementType::Bf16 => (float.to_bits() >> 16).into(),
        ElementType::F32 => float.to_bits().into(),
        ElementType::F64 => f64::from(float).to_bits(),
        // Half of the integers are small, so that not all results saturate.
        _ if random >> 32 & 1 == 0 => (random as i64 >> 50) as u64,
        _ => random,
    }
}

fn format_hashes(level: Level) -> String {
    let (mut random, mut text) = (0_u64, String::new());
    for network in models::NETWORKS {
        let mut instance = Instance::new(network, vec![0; network.arena_bytes(1)]);
        instance.set_level(level);
        for input in network.inputs() {
            let element_size = input.element.size();
            for bytes in instance.input(input.name).unwrap().bytes.chunks_exact_mut(element_size) {
                random = hash_bytes(&random.to_le_bytes());
                let bits = sample_bits(input.element, random);
                bytes.copy_from_slice(&bits.to_le_bytes()[..element_size]);
            }
        }
        instance.run().unwrap();
        for output in network.outputs() {
            let hash = hash_bytes(instance.output(output.name).unwrap().bytes);
            text += &format!("{} {} {hash:016x}\n", network.name(), output.name);
        }
    }
    text
}

#[cfg(not(target_arch = "wasm32"))]
fn main() {
    /// Unoptimized kernels have large stack frames.
    const STACK_BYTES: usize = 64 << 20;

    let Some(name) = std::env::args().nth(1) else {
        return println!("{}", Vec::from_iter(Level::available().map(Level::name)).join(" "));
    };
    let level = Level::available().find(|level| level.name() == name);
    let level = level.unwrap_or_else(|| panic!("this CPU does not support {name}"));
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    print!("{}", thread.spawn(move || format_hashes(level)).unwrap().join().unwrap());
}

/// `run_wasm.mjs` provides the import.
#[cfg(target_arch = "wasm32")]
fn main() {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        safe fn print_text(address: *const u8, length: usize);
    }

    let text = format_hashes(Level::detect());
    print_text(text.as_ptr(), text.len());
}
