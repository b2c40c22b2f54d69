//! A damaged file gives an error or a valid module, and never a panic.

use tosa_opt::{Source, dialect, parser};

use crate::open_all;

const MUTANTS_PER_FILE: u64 = 20;

/// The numbers that turn an index, a size or an enumeration into another valid one, or into a limit.
const WORDS: [i32; 10] = [0, 1, 2, 3, 5, 9, -1, -2, i32::MAX, i32::MIN];

#[test]
fn mutated_files_are_imported_or_rejected() {
    let factor = std::env::var("TOSA_TEST_SEEDS").map_or(1, |text| text.parse().unwrap());
    let (mut accepted_count, mut rejected_count) = (0, 0);
    for source in open_all("cases").into_iter().chain(open_all("fixtures")) {
        let words = source.bytes().as_chunks().0;
        let is_small = |&index: &usize| (-1..64).contains(&i32::from_le_bytes(words[index]));
        let small_words = Vec::from_iter((0..words.len()).filter(is_small));
        for seed in 0..MUTANTS_PER_FILE * factor {
            let (mut rng, mut bytes) = (fastrand::Rng::with_seed(seed), source.bytes().to_vec());
            let offset = rng.usize(8..bytes.len());
            match seed % 10 {
                0 => bytes.truncate(offset),
                1..4 => bytes[offset] = rng.u8(..),
                _ => {
                    let word = &mut bytes[4 * rng.choice(&small_words).unwrap()..][..4];
                    word.copy_from_slice(&rng.choice(WORDS).unwrap().to_le_bytes());
                }
            }
            match parser::parse(&Source::new("mutant", bytes), &parser::Options::default()) {
                Ok(module) => {
                    let result = dialect::verify(&module);
                    assert!(result.is_ok(), "{}, seed {seed}: {result:?}", source.name());
                    accepted_count += 1;
                }
                Err(_) => rejected_count += 1,
            }
        }
    }
    assert!(accepted_count > 0 && rejected_count > 0);
}
