//! Recognizes the files that tosa-opt generated, which are the only ones that it may replace.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::header::GENERATED;
use super::weights_format::WEIGHTS_TRAILER;

/// Weights files without a trailer, which earlier versions wrote, end with this many zeros.
const LEGACY_PADDING_BYTES: usize = 128;

/// Whether the text file at `path` starts with the generated header comment.
pub(crate) fn has_generated_header(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    fs::File::open(path)?.take(("// ".len() + GENERATED.len()) as u64).read_to_end(&mut start)?;
    Ok(["//", "#"]
        .iter()
        .any(|marker| start.starts_with(format!("{marker} {GENERATED}").as_bytes())))
}

/// Whether the weights file at `path` is generated. `module_path` is the module that includes it.
pub(crate) fn is_generated_weights(path: &Path, module_path: &Path) -> io::Result<bool> {
    let (mut file, mut end) = (fs::File::open(path)?, Vec::new());
    let byte_count = file.metadata()?.len();
    file.seek(SeekFrom::Start(byte_count.saturating_sub(LEGACY_PADDING_BYTES as u64)))?;
    file.read_to_end(&mut end)?;
    if end != [0; LEGACY_PADDING_BYTES] {
        return Ok(end.ends_with(WEIGHTS_TRAILER.as_bytes()));
    }
    // Without a trailer, the evidence is a generated module that declares this name and size. Where
    // the file has a trailer, the declaration ends with a comment, and so does not match.
    if !module_path.is_file() || !has_generated_header(module_path)? {
        return Ok(false);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let declaration = format!("const BYTES: &[u8; {byte_count}] = include_bytes!({name:?});");
    for line in BufReader::new(fs::File::open(module_path)?).split(b'\n') {
        if line?.trim_ascii() == declaration.as_bytes() {
            return Ok(true);
        }
    }
    Ok(false)
}
