//! NumPy's `.npz` format: a ZIP archive of named `.npy` files.

use std::cell::RefCell;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use flate2::read::DeflateDecoder;
use rawzip::{
    CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipArchiveWriter, ZipLocator,
};
use tosa_parser::UnchangedFile;
use tosa_runtime::types::View;

use super::npy;
use crate::error::ValueError;

/// An open archive.
pub struct Archive {
    archive: ZipArchive<SharedFile>,
    /// The names of the arrays, in archive order.
    pub names: Vec<String>,
    members: Vec<(ZipArchiveEntryWayfinder, CompressionMethod)>,
}

/// `rawzip` does not export its own adapter from `Seek`.
struct SharedFile(RefCell<BufReader<UnchangedFile>>);

impl ReaderAt for SharedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut file = self.0.borrow_mut();
        file.seek(SeekFrom::Start(offset))?;
        file.read(buffer)
    }
}

impl Archive {
    pub fn new(mut file: BufReader<UnchangedFile>) -> Result<Self, ValueError> {
        let byte_count = file.seek(SeekFrom::End(0))?;
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipLocator::new()
            .locate_in_reader(SharedFile(file.into()), &mut buffer, byte_count)
            .map_err(|(_, error)| error)?;
        let (mut names, mut members) = (Vec::new(), Vec::new());
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry()? {
            let name = String::from_utf8_lossy(entry.file_path().as_bytes());
            names.push(name.strip_suffix(".npy").unwrap_or(&name).to_owned());
            members.push((entry.wayfinder(), entry.compression_method()));
        }
        Ok(Self { archive, names, members })
    }

    /// Opens the `.npy` file at `index` in [`Self::names`].
    pub fn open_member(&self, index: usize) -> Result<impl Read, ValueError> {
        let (wayfinder, method) = self.members[index];
        let entry = self.archive.get_entry(wayfinder)?;
        let reader: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.reader())),
            _ => Err(format!("unsupported ZIP compression method {method}"))?,
        };
        Ok(entry.verifying_reader(reader))
    }
}

/// Writes the arrays uncompressed, as `numpy.savez` does.
pub fn write<'a>(
    writer: &mut dyn Write,
    arrays: impl Iterator<Item = (&'a str, View<'a>)>,
) -> io::Result<()> {
    let mut archive = ZipArchiveWriter::new(writer);
    for (name, tensor) in arrays {
        let path = format!("{name}.npy");
        let (mut entry, config) = archive.new_file(&path).start().map_err(io::Error::other)?;
        let mut member = config.wrap(&mut entry);
        npy::write(&mut member, tensor)?;
        let (_, descriptor) = member.finish().map_err(io::Error::other)?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    archive.finish().map_err(io::Error::other)?;
    Ok(())
}
