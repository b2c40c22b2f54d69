//! Any `--input` literal, `.npy` file or `.npz` file is rejected, or gives a tensor that can be
//! printed, and that round-trips through an `.npy` file.

#![no_main]

#[allow(dead_code, reason = "only tosa-run uses the other items")]
#[path = "../../tools/src/bin/tosa-run/values/mod.rs"]
mod values;

/// The part of tosa-run's `error` module that `values` imports.
mod error {
    pub type ValueError = Box<dyn std::error::Error>;
}

use std::io::{BufReader, Read, Write};

use error::ValueError;
use tosa_exec::{Tensor, TensorInfo, TensorSpec};
use tosa_parser::UnchangedFile;
use tosa_runtime::types::ElementType;
use values::argument::{ArgumentReader, TensorArgument};
use values::literal::{self, Literal};
use values::{npy, npz};

const MEMORY_LIMIT: usize = 1 << 16;

fn check_round_trip(argument: TensorArgument) {
    let TensorArgument::Tensor(tensor) = argument else { return };
    let printed = Literal { tensor: tensor.view(), limit: 64 }.to_string();
    assert!(printed.starts_with(&tensor.spec().to_string()));
    let mut file = Vec::new();
    npy::write(&mut file, tensor.view()).unwrap();
    let mut reader = file.as_slice();
    let header = npy::Header::read(&mut reader, tensor.element()).unwrap();
    let reread: Tensor = header.read_array(&mut reader).unwrap();
    assert_eq!(reread, tensor);
}

/// Calls `read` for an unranked input of type `element`, and checks the tensor that it returns.
fn check_argument(
    element: ElementType,
    flag_values: &[String],
    read: impl FnOnce(&ArgumentReader, &TensorInfo) -> Result<TensorArgument, ValueError>,
) -> Result<(), ValueError> {
    let infos = [TensorInfo { name: "x".to_owned(), element, shape: None, offset: None, quantization: None }];
    read(
        &ArgumentReader { flag: "--input", flag_values, infos: &infos, memory_limit: MEMORY_LIMIT },
        &infos[0],
    )
    .map(check_round_trip)
}

fn check_npy(reader: &mut dyn Read, element: ElementType) -> Result<(), ValueError> {
    check_argument(element, &[], |argument_reader, info| argument_reader.read_npy(reader, info))
}

fn check_literal(bytes: &[u8]) -> Result<(), ValueError> {
    // An `@` would name a file.
    let text = str::from_utf8(bytes)?.replace('@', "");
    let spec = text.trim_start_matches("x=").split('=').next().map(literal::parse_spec);
    let element =
        spec.and_then(Result::ok).map_or(ElementType::F32, |spec: TensorSpec| spec.element);
    check_argument(element, &[text], |argument_reader, _| {
        Ok(argument_reader.read_all()?.remove(0).unwrap_or(TensorArgument::Ignored))
    })
}

fn check_npz(bytes: &[u8]) -> Result<(), ValueError> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytes)?;
    let archive = npz::Archive::new(BufReader::new(UnchangedFile::open(file.path())?))?;
    (0..archive.names.len())
        .try_for_each(|index| check_npy(&mut archive.open_member(index)?, ElementType::F32))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let elements =
        [ElementType::Bool, ElementType::I4, ElementType::I48, ElementType::Bf16, ElementType::F32];
    let arrays = elements.map(|element| check_npy(&mut { bytes }, element));
    for error in
        arrays.into_iter().chain([check_literal(bytes), check_npz(bytes)]).filter_map(Result::err)
    {
        assert!(!error.to_string().is_empty());
    }
});
