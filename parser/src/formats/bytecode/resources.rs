//! Finds the data of each `dense_resource`, which stays in the file.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use tosa_dialect::{Blob, Payload, Resource};

use super::cursor::Cursor;
use super::sections::{Section, Sections};
use super::tables::Tables;
use crate::Source;
use crate::result::Result;

/// The kind of a resource that is binary data, as opposed to a boolean or a string.
const BLOB_KIND: u8 = 0;

/// Returns the resources of all dialects, in the order in which attributes number them. Only those
/// of the builtin dialect are present.
pub(super) fn read_resources(
    source: &Source,
    sections: &Sections,
    tables: &Tables<'_>,
) -> Result<Vec<Option<Arc<Resource>>>> {
    let Some(sizes) = sections.find(Section::ResourceSizes) else { return Ok(Vec::new()) };
    let (mut cursor, mut data) =
        (Cursor::load(source, sizes)?, sections.require(Section::Resources)?);
    let (mut resources, mut names) = (Vec::new(), HashSet::default());
    let mut external_group_count = cursor.read_count()?;
    while !cursor.rest().is_empty() {
        let is_external = external_group_count > 0;
        external_group_count = external_group_count.saturating_sub(1);
        let owner = match is_external {
            true => tables.read_string(&mut cursor).map(|_| None)?,
            false => Some(tables.read_dialect(&mut cursor)?),
        };
        for _ in 0..cursor.read_count()? {
            let (name, size, kind) =
                (tables.read_string(&mut cursor)?, cursor.read_index()?, cursor.read_byte()?);
            if size > data.len() {
                return Err(cursor.error(format_args!("{size} bytes exceed their section")));
            }
            let range = data.start..data.start + size;
            data.start = range.end;
            match owner {
                Some(b"builtin") if kind == BLOB_KIND && names.insert(name) => {
                    resources.push(Some(read_blob(source, name, &range)?));
                }
                Some(b"builtin") => return Err(cursor.error("a resource is repeated or no blob")),
                Some(_) => resources.push(None),
                None => {}
            }
        }
    }
    Ok(resources)
}

/// An empty `range` is a resource whose data is elided.
fn read_blob(source: &Source, name: &[u8], range: &Range<usize>) -> Result<Arc<Resource>> {
    let resource = Resource::new(&String::from_utf8_lossy(name));
    if !range.is_empty() {
        let mut header = Cursor::load_header(source, range)?;
        let (alignment, size) = (header.read_index()?, header.read_index()?);
        let payload =
            Payload::Raw(source.get_raw_span(header.locate_data(size, alignment, range.end)?));
        let alignment =
            alignment.try_into().map_err(|_| header.error("the alignment is too large"))?;
        resource.blob.get_or_init(|| Blob { alignment, payload });
    }
    Ok(resource)
}
