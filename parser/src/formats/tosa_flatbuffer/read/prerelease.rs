//! Detects files in the schemas that preceded TOSA 1.0, such as serialization_lib v1.0.0-rc0.
//!
//! These files have a draft version of 1.0.0 or 1.1.0, as later files do, but number operators and
//! element types differently. Read with the released schema, an `f32` `SIGMOID` is an `f16` `ERF`.

use tosa_dialect::{Diagnostic, OpKind, Type};
use tosa_flatbuffer::Table;

use crate::formats::tosa_flatbuffer::data;
use crate::formats::tosa_flatbuffer::schema::{self, block, graph, operator, tensor, version};
use crate::result::Result;

/// Writers may extend constant data with zeros to a multiple of this many bytes.
const DATA_ALIGNMENT: usize = 8;

/// Returns an error if the graph `root`, whose blocks are `blocks`, uses a pre-release schema.
pub(super) fn check_schema(root: Table<'_>, blocks: &[Table<'_>]) -> Result<()> {
    let version = root.read_table(graph::VERSION)?;
    // The field's default is true.
    let is_draft = !version.has(version::DRAFT) || version.read_bool(version::DRAFT)?;
    if !is_draft || root.has(graph::SOFTWARE_VERSION) || root.has(graph::COMPATIBILITY) {
        return Ok(());
    }
    if has_prerelease_operators(blocks)? || has_prerelease_types(blocks)? {
        return Err(Diagnostic::new(
            "this .tosa file uses a pre-release schema, such as that of serialization_lib \
             v1.0.0-rc0, which numbers operators and types differently from TOSA 1.0; \
             export it again with released TOSA 1.0 tools",
        ));
    }
    Ok(())
}

/// In the released schema an operator's attribute tag equals its number, and blocks have a list of
/// shapes. In a pre-release one, the tag is absent or comes from a separate enumeration.
fn has_prerelease_operators(blocks: &[Table<'_>]) -> Result<bool> {
    if blocks.iter().any(|block| block.has(block::SHAPES)) {
        return Ok(false);
    }
    let mut has_operator = false;
    for block in blocks {
        for table in block.read_tables(block::OPERATORS)? {
            let tag = u32::from(table.read_u8(operator::ATTRIBUTE_TAG)?);
            // An `IDENTITY` that reads or writes a variable has the attribute tag of that access.
            let is_variable_access = matches!(
                schema::OPERATORS.get(tag),
                Some(OpKind::VariableRead | OpKind::VariableWrite)
            );
            if is_variable_access || tag == table.read_u32(operator::OP)? {
                return Ok(false);
            }
            has_operator = true;
        }
    }
    Ok(has_operator)
}

/// Some snapshots have the released operator numbers but the old type numbers. They are detected by
/// a constant whose byte count matches only the old type.
fn has_prerelease_types(blocks: &[Table<'_>]) -> Result<bool> {
    for block in blocks {
        for table in block.read_tables(block::TENSORS)? {
            let length = table.find_vector(tensor::DATA, 1)?.len();
            if length == 0 {
                continue;
            }
            let (number, shape) = (table.read_u32(tensor::TYPE)?, table.read_ints(tensor::SHAPE)?);
            let matches_length = |element: Option<Type>| {
                let size =
                    element.and_then(|ty| data::compute_byte_size(Type::tensor(&shape, ty)).ok());
                size.is_some_and(|size| size <= length && length - size < DATA_ALIGNMENT)
            };
            if !matches_length(schema::ELEMENTS.get(number))
                && matches_length(schema::PRERELEASE_ELEMENTS.get(number))
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
