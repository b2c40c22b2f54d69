//! Supplies a user kernel: as a closure in the library, and as a method in emitted code.

mod models {
    include!(concat!(env!("OUT_DIR"), "/models.rs"));
}

use models::median;
use std::error::Error;
use tosa_opt::{Input, Options};

const VALUES: [i32; 5] = [9, 2, 7, 1, 4];

fn sort_values(values: Option<&[i32]>, sorted: Option<&mut [i32]>) -> Result<(), &'static str> {
    let (values, sorted) = values.zip(sorted).ok_or("expected i32 tensors")?;
    sorted.copy_from_slice(values);
    sorted.sort_unstable();
    Ok(())
}

fn run_with_library() -> Result<(), Box<dyn Error>> {
    let options = Options::default().with_kernel("sort", |call| {
        Ok(sort_values(call.operands[0].values(), call.results[0].values_mut())?)
    });
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/models/median.mlir");
    let mut session = tosa_opt::load_with(path, options)?.session()?;
    let outputs = session.run_borrowed(&[Input::new("values", &[5], &VALUES)])?;
    println!("closure: {:?}", outputs.values::<i32>("median")?);
    Ok(())
}

struct Sorter;

impl median::Kernels for Sorter {
    fn sort(&mut self, call: median::Call<'_, '_>) -> Result<(), &'static str> {
        sort_values(call.operands[0].values(), call.results[0].values_mut())
    }
}

fn run_emitted_code() -> Result<(), Box<dyn Error>> {
    let mut model = median::Model::new(vec![0; median::ARENA_BYTES]);
    *model.inputs().values = VALUES;
    println!("method: {:?}", model.run(&mut Sorter)?.median);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    run_with_library()?;
    run_emitted_code()
}
