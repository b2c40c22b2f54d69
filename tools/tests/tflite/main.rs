//! Imported `.tflite` files. `tests/tflite/README.md` says how they are generated.

mod cases;
mod fixtures;
mod mutation;

use std::fs;
use std::path::{Path, PathBuf};

use tosa_opt::Source;

fn get_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/tflite").join(relative_path)
}

/// Opens the files of `tests/tflite/{directory}`, in the order of their names.
fn open_all(directory: &str) -> Vec<Source> {
    let entries = fs::read_dir(get_path(directory)).unwrap();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.sort();
    assert!(!paths.is_empty());
    paths.iter().map(|path| Source::open(path).unwrap()).collect()
}
