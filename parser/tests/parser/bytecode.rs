//! MLIR bytecode. Each `NAME.mlirbc` is what `mlir-opt --emit-bytecode` writes for `NAME.mlir` on
//! standard input: that of LLVM 22, unless the name has another release.

use tosa_dialect::{Name, Payload, print};
use tosa_parser::Source;

use super::{read, reprint};

macro_rules! include_pair {
    ($text:literal, $bytecode:literal) => {
        (
            include_str!(concat!("inputs/", $text, ".mlir")),
            include_bytes!(concat!("inputs/", $bytecode, ".mlirbc")),
        )
    };
}

const FILES: [(&str, &[u8]); 5] = [
    include_pair!("ops", "ops"),
    include_pair!("attributes", "attributes"),
    include_pair!("llvm19", "llvm19"),
    include_pair!("llvm19", "llvm19-version0"),
    include_pair!("llvm24", "llvm24"),
];

#[test]
fn bytecode_gives_the_program_of_its_text() {
    for (text, bytecode) in FILES {
        assert_eq!(reprint(bytecode).unwrap(), reprint(text).unwrap());
    }
}

#[test]
fn locations_are_kept() {
    let print = |bytes: &[u8]| {
        let options = print::Options { debug_info: true, ..Default::default() };
        print::to_string(&read(&Source::new("<stdin>", bytes)).unwrap(), &options)
    };
    assert_eq!(print(FILES[0].1), print(FILES[0].0.as_bytes()));
}

#[test]
fn truncated_files_are_errors() {
    let (_, bytecode) = FILES[4];
    for length in 4..bytecode.len() {
        assert!(reprint(&bytecode[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn mutated_files_give_an_error_or_a_program_that_parses_again() {
    let (mut random, mut accepted_count) = (fastrand::Rng::with_seed(1), 0);
    for iteration in 0..2000 {
        let mut bytes = FILES[iteration % FILES.len()].1.to_vec();
        for _ in 0..random.usize(1..3) {
            let offset = random.usize(4..bytes.len());
            // An odd byte is a complete integer, so the rest of the file keeps its structure.
            bytes[offset] = if random.bool() { random.u8(..) } else { random.u8(..64) | 1 };
        }
        if let Ok(text) = reprint(bytes) {
            accepted_count += 1;
            if let Err(error) = reprint(text.as_str()) {
                panic!("iteration {iteration}: {error}\n{text}");
            }
        }
    }
    assert!(accepted_count > 100, "only {accepted_count} mutations are valid");
}

/// Encodes each of `numbers` in the nine-byte form of an integer.
fn encode(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| [&[0][..], &(number as u64).to_le_bytes()].concat()).collect()
}

/// Returns a file with an empty module, whose attribute `vendor.x` is the last of `attrs`. Those have
/// the indices from 3 on, and belong to `dialect`. Type 1 is a tensor of 65536 `i8`.
fn assemble(version: usize, dialect: &str, attrs: &[Vec<u8>]) -> Vec<u8> {
    let strings = ["builtin", "module", "vendor.x", dialect];
    let string_sizes = strings.iter().rev().map(|string| string.len() + 1);
    let string_sizes: Vec<_> = [strings.len()].into_iter().chain(string_sizes).collect();
    // The unknown location, the attribute's name, and the dictionary.
    let builtin = [encode(&[15]), encode(&[2, 2]), encode(&[1, 1, 1, attrs.len() + 2])];
    let types = [encode(&[0, 8 << 2]), encode(&[13, 1, 65536 << 1, 0])];
    let mut entry_sizes = vec![builtin.len() + attrs.len(), types.len()];
    for (dialect, group) in [(0, &builtin[..]), (1, attrs), (0, &types[..])] {
        entry_sizes.extend([dialect, group.len()]);
        entry_sizes.extend(group.iter().map(|entry| entry.len() << 1 | 1));
    }
    let sections = [
        [encode(&string_sizes), strings.map(|string| format!("{string}\0")).concat().into()]
            .concat(),
        encode(&[2, 0, 3 << 1, 1, 0, 1, 1 << 1 | 1]),
        [&builtin[..], attrs, &types[..]].concat().concat(),
        encode(&entry_sizes),
        // One op, with attributes and a region of one empty block.
        [encode(&[1 << 1, 0]), vec![0x11], encode(&[0, 2, 1 << 1, 1, 0, 0])].concat(),
    ];
    let mut file = [b"ML\xEFR", &encode(&[version])[..], b"exporter\0"].concat();
    for (id, section) in (0..).zip(sections) {
        file.extend([vec![id], encode(&[section.len()]), section].concat());
    }
    file
}

#[test]
fn a_large_constant_stays_in_the_file() {
    let elements: Vec<u8> = (0..65536).map(|index| (index % 251) as u8).collect();
    let constant = [encode(&[18, 1, elements.len()]), elements.clone()].concat();
    let module = read(&Source::new("in", assemble(6, "builtin", &[constant]))).unwrap();
    let dense = module.root().attrs().get(Name::new("vendor.x")).unwrap().as_dense().unwrap();
    assert!(matches!(dense.payload(), Some(Payload::Raw(_))));
    assert_eq!(dense.load().unwrap()[..], elements);
}

#[test]
fn what_cannot_be_decoded_is_named() {
    let unit = [encode(&[7])];
    assert!(reprint(assemble(6, "builtin", &unit)).unwrap().contains("{vendor.x}"));
    for (file, expected) in [
        (assemble(7, "builtin", &unit), "of version 7, written by 'exporter'"),
        (assemble(6, "vhlo", &unit), "an attribute of the dialect 'vhlo'"),
        (assemble(6, "builtin", &[encode(&[99])]), "the builtin attribute 99"),
    ] {
        let error = reprint(file).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn cycles_and_exponential_attributes_are_refused() {
    // An array, a dictionary, a symbol, a call site and a fused location that contain themselves.
    for cycle in [&[0, 1, 3][..], &[1, 1, 1, 3], &[4, 3], &[10, 3, 3], &[12, 1, 3]] {
        let error = reprint(assemble(6, "builtin", &[encode(cycle)])).unwrap_err();
        assert!(error.contains("nested over 128 levels"), "{error}");
    }
    let pairs = (3..100).map(|previous| encode(&[0, 2, previous, previous]));
    let attrs: Vec<_> = [encode(&[7])].into_iter().chain(pairs).collect();
    let error = reprint(assemble(6, "builtin", &attrs)).unwrap_err();
    assert!(error.contains("expand to more than"), "{error}");
}
