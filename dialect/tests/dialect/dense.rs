//! Constants have the same elements in every storage form.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tosa_dialect::{
    Blob, Buffer, DataError, DenseElements, FloatType, HexSpan, Payload, RawSpan, Resource,
    SourceText, Type, pack_bits,
};

/// Hex digits that count how many of them were read.
struct CountingText(String, AtomicUsize);

impl SourceText for CountingText {
    fn read<'a>(&'a self, range: Range<usize>, _: &'a mut Vec<u8>) -> Result<&'a [u8], DataError> {
        self.1.fetch_add(range.len(), Ordering::Relaxed);
        Ok(&self.0.as_bytes()[range])
    }
}

fn parse_hex(ty: Type, digits: &str) -> (Result<DenseElements, DataError>, Arc<CountingText>) {
    let text = Arc::new(CountingText(digits.into(), AtomicUsize::new(0)));
    (DenseElements::from_hex(ty, HexSpan { source: text.clone(), range: 0..digits.len() }), text)
}

#[test]
fn a_large_hex_string_stays_in_the_text() {
    let bytes: Vec<u8> = (0..1 << 16).map(|i: u32| (i % 251) as u8).collect();
    let ty = Type::tensor(&[1 << 14], Type::I32);
    let (lazy, text) = parse_hex(ty, &const_hex::encode(&bytes));
    let (lazy, eager) =
        (lazy.unwrap(), DenseElements::from_buffer(ty, Buffer::from_slice(&bytes)).unwrap());
    assert!(matches!(lazy.payload(), Some(Payload::Hex(_))));

    let before = text.1.load(Ordering::Relaxed);
    assert_eq!(lazy.load().unwrap()[..], bytes);
    assert_eq!(text.1.load(Ordering::Relaxed) - before, text.0.len());

    let hasher = RandomState::new();
    assert_eq!((&lazy, hasher.hash_one(&lazy)), (&eager, hasher.hash_one(&eager)));
    let mut other = bytes;
    other[60_000] ^= 1;
    assert_ne!(lazy, DenseElements::from_buffer(ty, Buffer::from_slice(&other)).unwrap());
}

#[test]
fn equal_elements_are_stored_as_a_splat() {
    let ty = Type::tensor(&[1 << 14], Type::I16);
    assert_eq!(parse_hex(ty, &"FEFF".repeat(1 << 14)).0.unwrap().splat_int(), Some(-2));
    let huge = DenseElements::splat(Type::tensor(&[1 << 40, 1 << 40], Type::F32), 0);
    assert_eq!(huge.splat_float(), Some(0.0));
    assert_eq!(huge.load().unwrap_err(), DataError::TooLarge(huge.ty()));
}

#[test]
fn narrow_elements_are_widened_and_packed_again() {
    let cases = [
        (Type::I1, "05", [1, 0, 1]),
        (Type::I4, "0F0708", [-1, 7, -8]),
        (Type::I48, "FEFFFFFFFFFF010000000000000000000001", [-2, 1, 1 << 40]),
    ];
    for (element, digits, expected) in cases {
        let values = parse_hex(Type::tensor(&[3], element), digits).0.unwrap();
        assert_eq!(values.to_ints().unwrap()[..], expected);
        assert_eq!(const_hex::encode_upper(&values.to_packed().unwrap()[..]), digits);
    }
}

#[test]
fn a_resource_is_checked_when_it_is_read() {
    let resource = Resource::new("weights");
    let values =
        |count| DenseElements::from_resource(Type::tensor(&[count], Type::I16), resource.clone());
    assert_eq!(values(2).load().unwrap_err(), DataError::Elided("weights".into()));
    let payload = Payload::Bytes(Buffer::from_slice(&[5_i16, -6]).into());
    resource.blob.set(Blob { alignment: 2, payload }).unwrap();
    assert_eq!(values(2).to_ints().unwrap()[..], [5, -6]);
    assert_eq!(values(3).load().unwrap_err(), DataError::WrongSize { expected: 6, actual: 4 });
}

/// The bytes of a binary file.
struct BinarySource(Vec<u8>);

impl SourceText for BinarySource {
    fn read<'a>(&'a self, range: Range<usize>, _: &'a mut Vec<u8>) -> Result<&'a [u8], DataError> {
        Ok(&self.0[range])
    }
}

#[test]
fn packed_nibbles_stay_in_their_source_and_are_read_from_any_index() {
    let bytes = [0x87, 0xf1, 0x30].repeat(10_000);
    let span = RawSpan { range: 3..bytes.len(), source: Arc::new(BinarySource(bytes)) };
    let dense = DenseElements::from_raw_bits(Type::tensor(&[59_993], Type::I4), span).unwrap();
    assert!(matches!(dense.payload(), Some(Payload::Raw(_))));
    let pattern = [7, -8, 1, -1, 0, 3].map(i8::cast_unsigned).repeat(2);
    for first in [0, 1, 30_003, 59_988] {
        let mut elements = [0; 5];
        dense.read(first, &mut elements).unwrap();
        assert_eq!(elements, pattern[first % 6..][..5]);
    }
}

#[test]
fn six_bit_elements_are_read_from_any_index() {
    assert_eq!(pack_bits(&[1, 2, 3, 63, 5], 6), [0x81, 0x30, 0xfc, 0x05]);
    let elements = Vec::from_iter((0..20_001_usize).map(|index| (index * 7 % 61) as u8));
    let packed = pack_bits(&elements, 6);
    let span = RawSpan { range: 0..packed.len(), source: Arc::new(BinarySource(packed)) };
    let ty = Type::tensor(&[20_001], Type::Float(FloatType::F6E2M3FN));
    let dense = DenseElements::from_raw_bits(ty, span).unwrap();
    for range in [0..20_001, 3..4, 13..102, 19_998..20_001] {
        let mut actual = vec![0; range.len()];
        dense.read(range.start, &mut actual).unwrap();
        assert_eq!(actual, elements[range]);
    }
}
