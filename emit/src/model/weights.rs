//! A plan's constants, as an inline byte string or an external data file.

use crate::output::file::File;
use crate::output::weights_format::{WEIGHTS_TRAILER, write_constants};
use crate::syntax::code::Code;
use std::ops::Range;
use std::sync::Arc;
use tosa_exec::plan::Plan;
use tosa_runtime::step::{ALIGNMENT, OVERREAD_BYTES};

/// Weights of at least this size go to an external data file, if the settings allow one.
pub const MIN_EXTERNAL_DATA_BYTES: usize = 256 << 10;
/// The compiler needs tens of bytes of memory for each byte of its largest static.
const MAX_BLOB_BYTES: usize = 1 << 20;
const BYTES_PER_LINE: usize = 16;

/// Writes `CONSTANTS`. Returns the external data file if `weights_file_name` is given and the
/// weights have at least [`MIN_EXTERNAL_DATA_BYTES`].
pub(crate) fn write(
    plan: &Arc<Plan>,
    weights_file_name: Option<String>,
    code: &mut Code,
) -> Option<File> {
    let (mut end, mut blobs) = (0, Vec::<Range<usize>>::new());
    code.add_paragraph(
        "/// Each constant includes over-read padding, because kernels load whole vectors.",
    );
    code.add_delimited("pub static CONSTANTS: &[&[u8]] = &[", "];", |code| {
        for byte_count in plan.constants.iter().map(|constant| constant.bytes().len()) {
            if blobs.last().is_none_or(|blob| blob.len() + byte_count > MAX_BLOB_BYTES) {
                blobs.push(end..end);
            }
            let blob_index = blobs.len() - 1;
            code.add_lines(format_args!(
                "BLOB_{blob_index}.get_constant({}, {}),",
                blobs[blob_index].len(),
                byte_count + OVERREAD_BYTES
            ));
            end += byte_count.next_multiple_of(ALIGNMENT);
            blobs[blob_index].end = end;
        }
    });
    code.add_blank_line();
    for (index, blob) in blobs.iter().enumerate() {
        let (start, bytes) = (blob.start, blob.len() + OVERREAD_BYTES);
        code.add_lines(format_args!(
            "static BLOB_{index}: WeightBlob<{bytes}> = WeightBlob::copy_from(BYTES, {start});"
        ));
    }
    if !blobs.is_empty() {
        code.add_blank_line();
    }
    let declare = |byte_count: usize| format!("const BYTES: &[u8; {byte_count}] = ");
    if let Some(name) = weights_file_name.filter(|_| end >= MIN_EXTERNAL_DATA_BYTES) {
        let declaration = declare(end + OVERREAD_BYTES + WEIGHTS_TRAILER.len());
        code.add_lines(format_args!(
            "{declaration}include_bytes!({name:?}); // Ends with a marker."
        ));
        return Some(File::weights(name, plan));
    }
    let declaration = declare(end + OVERREAD_BYTES);
    let mut weights = Vec::with_capacity(end + OVERREAD_BYTES);
    write_constants(plan, &mut weights).expect("writing to a `Vec` cannot fail");
    code.add_delimited(format_args!("{declaration}b\"\\"), "\";", |code| {
        weights.chunks(BYTES_PER_LINE).for_each(|bytes| code.add_lines(escape_line(bytes)));
    });
    None
}

/// Escapes every byte, so that a text search never matches weights.
fn escape_line(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let escapes = bytes.iter().flat_map(|byte| ['\\', 'x', digit(byte >> 4), digit(byte & 15)]);
    escapes.chain(['\\']).collect()
}
