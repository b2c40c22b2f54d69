//! `.npy` and `.npz` inputs and outputs.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::create_identity_model;

const INPUT: &[&str] = &["--input=@in.npy"];

fn encode_npy(major: u8, descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}");
    let length_bytes = if major == 1 { 2 } else { 4 };
    let header = format!("{header:0$}\n", 119 - length_bytes);
    let length = &header.len().to_le_bytes()[..length_bytes];
    [b"\x93NUMPY", &[major, 0][..], length, header.as_bytes(), data].concat()
}

#[test]
fn every_byte_order_and_layout_is_read() {
    let directory = create_identity_model("i16");
    let canonical =
        encode_npy(1, "'<i2'", "False", "(2, 3)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 0, 1]);
    for file in [
        canonical.clone(),
        encode_npy(2, "'>i2'", "False", "(2, 3)", &[0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 1, 0]),
        encode_npy(3, "'<i2'", "True", "(2, 3)", &[1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 0, 1]),
    ] {
        directory.write("in.npy", file);
        assert!(directory.get_stdout(INPUT).ends_with("2x3xi16=[1 2 3][4 5 256]\n"));
        directory.get_stdout(&["--input=@in.npy", "--output=@in.npy"]);
        assert_eq!(directory.read("in.npy"), canonical);
    }
}

#[test]
fn types_that_numpy_lacks_use_their_storage_type() {
    for (element, descr, data, value) in [
        ("i1", "'|b1'", &[1][..], "1"),
        ("i4", "'|i1'", &[0xf8], "-8"),
        ("i48", "'<i8'", &[0xff; 8], "-1"),
        ("bf16", "'<V2'", &[0xc0, 0x3f], "1.5"),
        ("f8E4M3FN", "'<V1'", &[0x7e], "448"),
        ("f8E5M2", "'|u1'", &[0xfc], "-INF"),
    ] {
        let (directory, file) =
            (create_identity_model(element), encode_npy(1, descr, "False", "()", data));
        directory.write("in.npy", &file);
        assert!(directory.get_stdout(INPUT).ends_with(&format!("\n{element}={value}\n")));
        directory.get_stdout(&[&format!("--input={element}={value}"), "--output=@out.npy"]);
        assert_eq!(directory.read("out.npy"), file);
    }
}

#[test]
fn a_malformed_file_is_rejected_with_a_message() {
    let directory = create_identity_model("i4");
    let nested = format!("{}{}", "(".repeat(4000), ")".repeat(4000));
    for (file, message) in [
        (b"1, 2, 3".to_vec(), "not an .npy file"),
        (encode_npy(4, "'|i1'", "False", "()", &[0]), "format 4.0"),
        (encode_npy(1, "'|i1'", "False", "()", &[0])[..20].to_vec(), "truncated header"),
        (encode_npy(1, "'|i1'", "False", "(-1,)", &[0]), "malformed .npy header"),
        (encode_npy(1, "'|i1'", "False", &nested, &[0]), "structured dtypes"),
        (encode_npy(1, "'|O'", "False", "()", &[0]), "unsupported dtype \"|O\""),
        (encode_npy(1, "'|i1'", "False", "(3,)", &[0]), "only 1"),
        (encode_npy(1, "'|i1'", "False", "(1,)", &[0, 0]), "more data follows"),
        (
            encode_npy(1, "'|i1'", "True", "(4294967296, 4294967296)", &[]),
            "exceeds the memory limit",
        ),
        (encode_npy(1, "'|i1'", "False", "(1,)", &[8]), "8 is not a value of type i4"),
        (
            encode_npy(1, "'<f8'", "False", "(1,)", &[0; 8]),
            "(\"input_0\") must be *xi4, but is 1xf64",
        ),
    ] {
        directory.write("in.npy", file);
        directory.assert_rejected(INPUT, message);
    }
}

#[test]
fn archive_members_bind_by_name_or_by_position() {
    let directory = create_identity_model("i8");
    let write_archive = |name: &str| {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        archive.start_file(name, options).unwrap();
        archive.write_all(&encode_npy(1, "'|i1'", "False", "(2,)", &[1, 2])).unwrap();
        directory.write("in.npz", archive.finish().unwrap().into_inner());
    };
    for name in ["input_0.npy", "arr_0.npy"] {
        write_archive(name);
        assert!(directory.get_stdout(&["--input=@in.npz"]).ends_with("2xi8=1 2\n"));
    }
    write_archive("image.npy");
    directory.assert_rejected(&["--input=@in.npz"], "no tensor is named \"image\"");
    assert!(directory.get_stdout(&["--input=input_0=@in.npz"]).ends_with("2xi8=1 2\n"));
}

#[test]
fn the_index_in_a_member_name_selects_the_input() {
    let ty = "tensor<1xi32>";
    let directory = super::ModelDirectory::with_model(format!(
        "func.func @main(%a: {ty}, %b: {ty}) -> {ty} {{
           %0 = tosa.sub %a, %b : ({ty}, {ty}) -> {ty}
           return %0 : {ty}
         }}"
    ));
    let write_archive = |members: &[(&str, u8)]| {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for &(name, value) in members {
            archive.start_file(format!("{name}.npy"), SimpleFileOptions::default()).unwrap();
            archive.write_all(&encode_npy(1, "'<i4'", "False", "(1,)", &[value, 0, 0, 0])).unwrap();
        }
        directory.write("in.npz", archive.finish().unwrap().into_inner());
    };
    write_archive(&[("arr_1", 1), ("arr_0", 10)]);
    assert!(directory.get_stdout(&["--input=@in.npz"]).ends_with("=9\n"));
    write_archive(&[("arr_1", 1)]);
    assert!(directory.get_stdout(&["--input=@in.npz", "--input=1xi32=10"]).ends_with("=9\n"));
    write_archive(&[("arr_0", 1)]);
    assert!(directory.get_stdout(&["--input=1xi32=10", "--input=@in.npz"]).ends_with("=9\n"));
    write_archive(&[("arr_0", 10), ("arr_2", 1)]);
    directory.assert_rejected(&["--input=@in.npz"], "arr_2 is out of range for 2 tensors");
    write_archive(&[("arr_0", 10), ("arr_x", 1)]);
    directory.assert_rejected(&["--input=@in.npz"], "no tensor is named \"arr_x\"");
}
