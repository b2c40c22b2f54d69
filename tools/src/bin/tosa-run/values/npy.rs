//! NumPy's `.npy` format.

use std::io::{self, Read, Write};

use tosa_exec::{Tensor, TensorSpec};
use tosa_runtime::reference::{RefTranspose, ReferenceKernel};
use tosa_runtime::types::{ElementType, View};

use super::packed::{find_unpacked_spec, pack_tensor, unpack_tensor};
use super::raw::read_elements;
use crate::error::ValueError;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The default `max_header_size` of `numpy.load`.
const MAX_HEADER_BYTES: u32 = 10_000;
/// The header is padded so that the data offset is a multiple of this.
const ALIGNMENT: usize = 64;

/// The dtype codes that are accepted for each type; the first is also written. An ambiguous code
/// maps to the type that the model expects, or else to the first type that lists it.
const DTYPE_CODES: [(ElementType, &[&str]); 23] = [
    (ElementType::Bool, &["b1"]),
    (ElementType::I8, &["i1"]),
    (ElementType::I16, &["i2"]),
    (ElementType::I32, &["i4"]),
    (ElementType::I64, &["i8"]),
    (ElementType::U8, &["u1"]),
    (ElementType::U16, &["u2"]),
    (ElementType::U32, &["u4"]),
    (ElementType::U64, &["u8"]),
    (ElementType::F16, &["f2"]),
    (ElementType::F32, &["f4"]),
    (ElementType::F64, &["f8"]),
    (ElementType::I4, &["i1"]),
    (ElementType::U4, &["u1"]),
    (ElementType::I48, &["i8"]),
    (ElementType::Bf16, &["V2", "u2"]),
    (ElementType::F8E4M3, &["V1", "u1"]),
    (ElementType::F8E5M2, &["u1", "V1", "f1"]),
    (ElementType::F4E2M1, &["V1"]),
    (ElementType::F6E2M3, &["V1"]),
    (ElementType::F6E3M2, &["V1"]),
    (ElementType::F8E8M0, &["V1", "u1"]),
    (ElementType::MxInt8, &["u1", "i1", "V1"]),
];

/// The parsed header of a file.
pub struct Header {
    pub spec: TensorSpec,
    /// The array in the file, if it packs the elements of `spec`.
    packed_spec: Option<TensorSpec>,
    is_big_endian: bool,
    fortran_order: bool,
}

impl Header {
    /// Reads the header. An ambiguous dtype resolves to `expected` if that is a candidate.
    pub fn read(reader: &mut dyn Read, expected: ElementType) -> Result<Self, ValueError> {
        let text = read_header_text(reader)?;
        let (descr, fortran_order, shape) = parse_fields(&text)
            .ok_or("malformed .npy header: expected the keys descr, fortran_order and shape")?;
        let code = descr.trim_start_matches(['<', '>', '|', '=']);
        let candidates = DTYPE_CODES.iter().filter(|(_, codes)| codes.contains(&code));
        let element = (candidates.map(|&(element, _)| element))
            .min_by_key(|&element| element != expected)
            .ok_or_else(|| format!("unsupported dtype {descr:?}"))?;
        let is_big_endian = descr.starts_with('>');
        let stored = TensorSpec { element, shape };
        let (spec, packed_spec) = match find_unpacked_spec(&stored, expected) {
            Some(spec) => (spec, Some(stored)),
            None => (stored, None),
        };
        Ok(Self { spec, packed_spec, is_big_endian, fortran_order })
    }

    /// Reads the array that follows the header.
    pub fn read_array(self, reader: &mut dyn Read) -> Result<Tensor, ValueError> {
        let Self { spec, packed_spec, is_big_endian, fortran_order } = self;
        if let Some(stored) = packed_spec {
            let header = Self { spec: stored, packed_spec: None, is_big_endian, fortran_order };
            return unpack_tensor(&header.read_array(reader)?, spec);
        }
        if !fortran_order {
            return read_elements(reader, spec, is_big_endian);
        }
        let perms: Vec<usize> = (0..spec.shape.len()).rev().collect();
        let shape = perms.iter().map(|&axis| spec.shape[axis]).collect();
        let stored = read_elements(reader, TensorSpec { shape, ..spec }, is_big_endian)?;
        let mut tensor = Tensor::zeroed(spec)?;
        RefTranspose::new(&perms).run(&[stored.view()], &mut [tensor.view_mut()])?;
        Ok(tensor)
    }
}

/// Returns the text of the header's Python dictionary.
pub fn read_header_text(reader: &mut dyn Read) -> Result<String, ValueError> {
    let mut read_bytes = |count: u32| -> Result<Vec<u8>, ValueError> {
        let mut bytes = Vec::new();
        reader.take(count.into()).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let length_bytes = match read_bytes(8)?.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([major, minor]) => Err(format!("unsupported .npy format {major}.{minor}"))?,
        _ => Err("not an .npy file; for raw elements, prefix the type: 2x3xf32=@FILE")?,
    };
    let length =
        read_bytes(length_bytes)?.iter().rfold(0, |length, &byte| length << 8 | u32::from(byte));
    if length > MAX_HEADER_BYTES {
        Err(format!("the header size of {length} bytes exceeds the limit of {MAX_HEADER_BYTES}"))?;
    }
    let text = read_bytes(length)?;
    if text.len() != length as usize {
        Err(format!("truncated header: expected {length} bytes, but got {}", text.len()))?;
    }
    // Only structured dtypes nest brackets.
    if text.iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
        Err("structured dtypes are not supported")?;
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Returns the fields `descr`, `fortran_order` and `shape`.
fn parse_fields(text: &str) -> Option<(String, bool, Vec<usize>)> {
    const QUOTES: [char; 2] = ['\'', '"'];
    let find_value = |name: &str| {
        let (before, after) = text.split_once(name)?;
        before.strip_suffix(QUOTES)?;
        Some(after.strip_prefix(QUOTES)?.trim_start().strip_prefix(':')?.trim_start())
    };
    let (descr, after_descr) = find_value("descr")?.strip_prefix(QUOTES)?.split_once(QUOTES)?;
    let (sizes, after_shape) = find_value("shape")?.strip_prefix('(')?.split_once(')')?;
    let fortran_order = match find_value("fortran_order")?.split_once([',', '}'])?.0.trim_end() {
        "True" => true,
        "False" => false,
        _ => return None,
    };
    // Python 2 wrote long integers with the suffix `L`.
    let parse_size = |size: &str| size.trim().trim_end_matches('L').parse().ok();
    let shape = sizes.trim().split_terminator(',').map(parse_size).collect::<Option<_>>()?;
    let is_complete =
        [after_descr, after_shape].map(|rest| rest.trim_start().starts_with([',', '}']));
    (is_complete == [true; 2]).then(|| (descr.to_owned(), fortran_order, shape))
}

/// Writes format 1.0, little-endian and in C order.
pub fn write(writer: &mut dyn Write, tensor: View<'_>) -> io::Result<()> {
    write_padded(writer, tensor, " ")
}

/// Like [`write()`], with the whitespace `padding` before the header's closing brace.
pub fn write_padded(writer: &mut dyn Write, tensor: View<'_>, padding: &str) -> io::Result<()> {
    if let Some((shape, bytes)) = &pack_tensor(tensor) {
        return write_padded(writer, View { element: ElementType::U8, shape, bytes }, padding);
    }
    let codes = DTYPE_CODES.iter().find(|(element, _)| *element == tensor.element);
    let code = codes.expect("the table has every type").1[0];
    let order = if tensor.element.size() == 1 && code != "V1" { '|' } else { '<' };
    let sizes: Vec<String> = tensor.shape.iter().map(usize::to_string).collect();
    let shape = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
    let header = format!(
        "{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}),{padding}}}"
    );
    let start = MAGIC.len() + 4;
    let length = (start + header.len() + 1).next_multiple_of(ALIGNMENT) - start;
    writer.write_all(&[MAGIC, &[1, 0], &(length as u16).to_le_bytes()].concat())?;
    writeln!(writer, "{header:0$}", length - 1)?;
    writer.write_all(tensor.bytes)
}

/// Returns the type whose name in MLIR is `name`.
pub fn find_element_type(name: &str) -> Option<ElementType> {
    let mut elements = DTYPE_CODES.iter().map(|&(element, _)| element);
    elements.find(|&element| tosa_exec::element_name(element) == name)
}
