//! The tensors and shapes that a block declares.

use std::ops::Range;

use foldhash::HashMap;
use tosa_dialect::limits::{MAX_RANK, MAX_SHAPE_LENGTH};
use tosa_dialect::{BlockValue, DYNAMIC, Diagnostic, Type};
use tosa_flatbuffer::{Field, Table};

use crate::formats::tosa_flatbuffer::schema::{self, block, shape, tensor};
use crate::result::Result;

/// The declaration of a tensor or a shape.
#[derive(Clone)]
pub(super) struct Declaration<'b> {
    pub ty: Type,
    /// The byte range of its constant data; empty if it has none.
    pub data: Range<usize>,
    /// The byte range of the scales of a block-scaled constant.
    pub scales: Range<usize>,
    /// The variable's name, if the tensor is a variable.
    pub variable: Option<&'b str>,
}

/// The declarations of a block, by name.
pub(super) struct Declarations<'b>(HashMap<&'b str, Declaration<'b>>);

impl<'b> Declarations<'b> {
    pub fn read(block: Table<'b>) -> Result<Self> {
        let mut declarations = HashMap::default();
        for table in block.read_tables(block::TENSORS)? {
            let name = table.read_string(tensor::NAME)?;
            declarations.insert(name, read_tensor(table, name)?);
        }
        for table in block.read_tables(block::SHAPES)? {
            let name = table.read_string(shape::NAME)?;
            let ty = create_shape_type(name, table.read_u32(shape::RANK)?.into())?;
            declarations.insert(
                name,
                Declaration {
                    ty,
                    data: table.find_vector(shape::DATA, 1)?,
                    scales: 0..0,
                    variable: None,
                },
            );
        }
        Ok(Self(declarations))
    }

    /// Returns the declaration of `name`, or an error if there is none.
    pub fn require(&self, name: &str) -> Result<&Declaration<'b>> {
        let error = || Diagnostic::new(format!("the tensor '{name}' is used, but not declared"));
        self.0.get(name).ok_or_else(error)
    }

    pub fn is_variable(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|declaration| declaration.variable.is_some())
    }
}

fn create_shape_type(name: &str, length: i64) -> Result<Type> {
    if !(0..=MAX_SHAPE_LENGTH as i64).contains(&length) {
        let limit =
            format!("the shape '{name}' has {length} sizes, but the limit is {MAX_SHAPE_LENGTH}");
        return Err(Diagnostic::new(limit));
    }
    Ok(Type::Shape(length as u32))
}

fn read_tensor<'b>(table: Table<'b>, name: &'b str) -> Result<Declaration<'b>> {
    let tensor_error = |reason: &str| Diagnostic::new(format!("the tensor '{name}' {reason}"));
    let (number, sizes) = (table.read_u32(tensor::TYPE)?, table.read_ints(tensor::SHAPE)?);
    let element = schema::ELEMENTS.get(number);
    let element =
        element.ok_or_else(|| tensor_error(&format!("has the unknown element type {number}")))?;
    let element = match [table.read_u32(tensor::SCALE_TYPE)?, table.read_u32(tensor::BLOCK_SHAPE)?]
    {
        [0, _] => element,
        [scale_type, block_shape] => {
            let is_known = schema::ELEMENTS.get(scale_type) == Some(Type::F8E8M0)
                && block_shape == schema::BLOCK_SIZE_32;
            let value = BlockValue::from_type(element).filter(|_| is_known).ok_or_else(|| {
                tensor_error(&format!(
                    "has unsupported blocks: values of {element}, scale type {scale_type} and \
                     block shape {block_shape}"
                ))
            })?;
            Type::BlockScaled(value, None)
        }
    };
    if sizes.len() > MAX_RANK {
        return Err(tensor_error(&format!(
            "has rank {}, but the limit is {MAX_RANK}",
            sizes.len()
        )));
    } else if sizes.iter().any(|&size| size < DYNAMIC) {
        return Err(table.file.malformed_file_error(tensor_error(&format!(
            "has a negative size in its shape {sizes:?}"
        ))));
    }
    let ty = match element {
        // Drafts of 1.0 list shapes among the tensors.
        Type::Index => create_shape_type(name, sizes.first().copied().unwrap_or(0))?,
        _ if table.read_bool(tensor::IS_UNRANKED)? => Type::unranked(element),
        _ => Type::tensor(&sizes, element),
    };
    let data = find_data(table, [tensor::DATA, tensor::OFFSET, tensor::SIZE])?;
    let scales = find_data(table, [tensor::SCALE_DATA, tensor::SCALE_OFFSET, tensor::SCALE_SIZE])?;
    let variable = match table.read_string(tensor::VARIABLE_NAME)? {
        _ if !table.read_bool(tensor::VARIABLE)? => None,
        "" => Some(name),
        variable => Some(variable),
    };
    Ok(Declaration { ty, data, scales, variable })
}

/// Returns the byte range of a vector. In a file of more than 2 GB, its bytes follow the flatbuffer.
fn find_data(table: Table<'_>, [vector, offset, size]: [Field; 3]) -> Result<Range<usize>> {
    Ok(match table.read_usize(offset)? {
        0 | 1 => table.find_vector(vector, 1)?,
        offset => offset..offset.saturating_add(table.read_usize(size)?),
    })
}
