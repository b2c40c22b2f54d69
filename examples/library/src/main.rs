//! Loads a model at run time, and runs it on two threads with different batch sizes.

use tosa_opt::{Error, Input, Model};

fn compute_xor(model: &Model, bits: &[f32]) -> Result<Vec<f32>, Error> {
    let mut session = model.session()?;
    let outputs = session.run_borrowed(&[Input::new("bits", &[bits.len() / 2, 2], bits)])?;
    Ok(outputs.values("xor")?.to_vec())
}

fn main() -> Result<(), Error> {
    let model = tosa_opt::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../models/xor.mlir"))?;
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| compute_xor(&model, &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]));
        println!("one row: {:?}", compute_xor(&model, &[1.0, 0.0])?);
        println!("four rows: {:?}", thread.join().expect("the thread does not panic")?);
        Ok(())
    })
}
