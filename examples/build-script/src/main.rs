//! Runs the models that `build.rs` compiled. The program depends on no crate.

mod models {
    include!(concat!(env!("OUT_DIR"), "/models.rs"));
}

use models::policy;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The typed API, with the arena on the stack.
    let mut arena = [0; policy::ARENA_BYTES];
    let mut policy = policy::Model::new(&mut arena);
    let inputs = policy.inputs();
    *inputs.callee_size = [40];
    *inputs.loop_depth = [1];
    *inputs.constant_arguments = [2];
    let outputs = policy.run()?;
    println!("inline: {}, scores: {:?}", outputs.inline[0], outputs.scores);

    // The untyped API finds models and tensors by name. This arena is on the heap.
    let network = models::find("xor")?;
    let mut xor = models::Instance::new(network, vec![0; network.arena_bytes(1)]);
    let mut bits = xor.input("bits").ok_or("no such input")?;
    bits.values_mut().ok_or("the input is not f32")?.copy_from_slice(&[0.0_f32, 1.0]);
    xor.run()?;
    println!("xor: {:?}", xor.output("xor").and_then(|output| output.values::<f32>()));

    if let Err(error) = models::find("nand") {
        println!("nand: {error}");
    }
    Ok(())
}
