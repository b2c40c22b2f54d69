//! Draws striped images, and prints the direction that the model detects in each.

#![no_std]
#![no_main]
#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod board;
// From `tosa-opt model.mlir --emit-rust --emit-target=cortex-m4 -o src/model.rs`.
mod model;

const IMAGE_WIDTH: usize = 32;
const DIRECTIONS: [&str; 4] = ["vertical\n", "horizontal\n", "rising\n", "falling\n"];

#[inline(never)]
fn main() {
    let mut arena = [0; model::ARENA_BYTES];
    let mut model = model::Model::new(&mut arena);
    for (x_step, y_step) in [(1, 0), (0, 1), (1, 1), (1, 7)] {
        for (index, pixel) in model.inputs().image.iter_mut().enumerate() {
            let phase = index % IMAGE_WIDTH * x_step + index / IMAGE_WIDTH * y_step;
            *pixel = if phase % 8 >= 4 { 100 } else { -100 };
        }
        board::print_text(match model.run() {
            Ok(outputs) => {
                let best = outputs.scores.iter().zip(DIRECTIONS).max_by_key(|(score, _)| **score);
                best.map_or("", |(_, direction)| direction)
            }
            Err(error) => error.fault.description(),
        });
    }
}
