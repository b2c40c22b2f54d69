//! Runs a model of the registry `models.rs`, for `arm.py`: arm_driver MODEL LEVEL RUN_COUNT
//!
//! It reads the bytes of the inputs from standard input, and writes those of the outputs to standard output.

mod models;

use models::{Instance, Level};
use std::io::{Read, Write, stdin, stdout};

fn main() -> std::io::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [name, level, run_count] = &arguments[..] else { panic!("expected three arguments") };
    let network = models::find(name).unwrap();
    let mut instance = Instance::new(network, vec![0; network.arena_bytes(1)]);
    instance.set_level(Level::available().find(|candidate| candidate.name() == level).unwrap());
    for input in network.inputs() {
        stdin().read_exact(instance.input(input.name).unwrap().bytes)?;
    }
    (0..run_count.parse().unwrap()).for_each(|_: u32| instance.run().unwrap());
    let mut outputs = network.outputs().iter();
    outputs.try_for_each(|output| stdout().write_all(instance.output(output.name).unwrap().bytes))
}
