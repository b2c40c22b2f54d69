//! The subgraphs, operators and signatures of a file.

use std::ops::Range;

use super::index::check_index;
use super::schema::{
    self, buffer, model, operator, operator_code, signature, subgraph, tensor_map,
};
use super::tensor::Tensor;
use tosa_dialect::Diagnostic;
use tosa_flatbuffer::{Field, File, Result, Table};

pub struct Model<'b> {
    pub codes: Vec<OperatorCode<'b>>,
    pub subgraphs: Vec<Subgraph<'b>>,
    /// The entry points. The first subgraph always has one.
    pub signatures: Vec<Signature<'b>>,
}

/// A kind of operator.
pub struct OperatorCode<'b> {
    /// The schema's name of the builtin operator, or else its number.
    pub name: String,
    /// The name of a `CUSTOM` operator.
    pub custom_name: &'b str,
}

/// The lists of inputs and outputs hold valid indices into `tensors`.
pub struct Subgraph<'b> {
    pub tensors: Vec<Tensor<'b>>,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    pub operators: Vec<OperatorRecord<'b>>,
}

pub struct OperatorRecord<'b> {
    /// A valid index into [`Model::codes`].
    pub code_index: usize,
    /// `None` is an omitted optional input.
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<usize>,
    /// Tensors that only carry the quantization parameters of internal values.
    pub intermediates: Vec<usize>,
    pub options: Table<'b>,
    pub custom_options: &'b [u8],
}

/// An entry point.
pub struct Signature<'b> {
    pub name: &'b str,
    /// A valid index into [`Model::subgraphs`].
    pub subgraph_index: usize,
    /// One name for each input of the subgraph.
    pub input_names: Vec<&'b str>,
    pub output_names: Vec<&'b str>,
}

impl<'b> Model<'b> {
    pub fn read(file: &'b File<'b>) -> Result<Self> {
        let root = file.root()?;
        let version = root.read_u32(model::VERSION)?;
        if version != schema::VERSION {
            return Err(Diagnostic::new(format!(
                "this .tflite file has schema version {version}; only {} is supported",
                schema::VERSION
            )));
        }
        let mut model = Self { codes: Vec::new(), subgraphs: Vec::new(), signatures: Vec::new() };
        let operator_names = Vec::from_iter(schema::OPERATOR_NAMES.split(' '));
        for table in root.read_tables(model::OPERATOR_CODES)? {
            // Older files have only the 8-bit field, and newer ones saturate it.
            let number = table
                .read_u32(operator_code::BUILTIN_CODE)?
                .max(table.read_u8(operator_code::DEPRECATED_BUILTIN_CODE)?.into());
            let name = operator_names.get(number as usize);
            model.codes.push(OperatorCode {
                name: name.map_or_else(|| format!("number {number}"), |&name| name.to_owned()),
                custom_name: table.read_string(operator_code::CUSTOM_CODE)?,
            });
        }
        let mut buffers = Vec::new();
        for table in root.read_tables(model::BUFFERS)? {
            buffers.push(find_data(table, buffer::DATA, buffer::OFFSET, buffer::SIZE)?);
        }
        for table in root.read_tables(model::SUBGRAPHS)? {
            model.subgraphs.push(read_subgraph(table, &buffers, model.codes.len())?);
        }
        for table in root.read_tables(model::SIGNATURES)? {
            model.signatures.push(read_signature(table, &model.subgraphs)?);
        }
        if model.signatures.iter().all(|signature| signature.subgraph_index != 0) {
            model.signatures.insert(0, read_signature(Table::empty(file), &model.subgraphs)?);
        }
        Ok(model)
    }
}

/// Returns the byte range of data that is either the vector `inline`, or follows the flatbuffer.
fn find_data(table: Table<'_>, inline: Field, offset: Field, size: Field) -> Result<Range<usize>> {
    let range = match table.read_usize(offset)? {
        0 | 1 => return table.find_vector(inline, 1),
        offset => offset..offset.saturating_add(table.read_usize(size)?),
    };
    table.file.check_bounds(&range).map(|()| range)
}

fn read_tensor_indices(table: Table<'_>, field: Field, count: usize) -> Result<Vec<usize>> {
    let mut indices = Vec::new();
    for index in table.read_ints(field)? {
        indices.push(check_index(table, "tensor", index, count)?);
    }
    Ok(indices)
}

fn read_subgraph<'b>(
    table: Table<'b>,
    buffers: &[Range<usize>],
    code_count: usize,
) -> Result<Subgraph<'b>> {
    let (mut tensors, mut operators) = (Vec::new(), Vec::new());
    for table in table.read_tables(subgraph::TENSORS)? {
        tensors.push(Tensor::read(table, buffers)?);
    }
    for table in table.read_tables(subgraph::OPERATORS)? {
        operators.push(read_operator(table, tensors.len(), code_count)?);
    }
    Ok(Subgraph {
        inputs: read_tensor_indices(table, subgraph::INPUTS, tensors.len())?,
        outputs: read_tensor_indices(table, subgraph::OUTPUTS, tensors.len())?,
        tensors,
        operators,
    })
}

fn read_operator(
    table: Table<'_>,
    tensor_count: usize,
    code_count: usize,
) -> Result<OperatorRecord<'_>> {
    use operator::*;
    let mut inputs = Vec::new();
    for index in table.read_ints(INPUTS)? {
        inputs.push(match index {
            -1 => None,
            _ => Some(check_index(table, "tensor", index, tensor_count)?),
        });
    }
    let code_index = table.read_u32(CODE_INDEX)?.into();
    let custom = find_data(table, CUSTOM_OPTIONS, CUSTOM_OPTIONS_OFFSET, CUSTOM_OPTIONS_SIZE)?;
    Ok(OperatorRecord {
        code_index: check_index(table, "operator code", code_index, code_count)?,
        inputs,
        outputs: read_tensor_indices(table, OUTPUTS, tensor_count)?,
        intermediates: read_tensor_indices(table, INTERMEDIATES, tensor_count)?,
        options: table.read_table(if table.has(OPTIONS_2) { OPTIONS_2 } else { OPTIONS })?,
        custom_options: table.file.read_bytes(custom)?,
    })
}

fn read_signature<'b>(table: Table<'b>, subgraphs: &[Subgraph<'b>]) -> Result<Signature<'b>> {
    let index = table.read_u32(signature::SUBGRAPH)?.into();
    let subgraph_index = check_index(table, "subgraph", index, subgraphs.len())?;
    let Subgraph { tensors, inputs, outputs, .. } = &subgraphs[subgraph_index];
    let key = table.read_string(signature::KEY)?;
    Ok(Signature {
        name: if key.is_empty() { "main" } else { key },
        subgraph_index,
        input_names: read_names(table, signature::INPUTS, inputs, tensors)?,
        output_names: read_names(table, signature::OUTPUTS, outputs, tensors)?,
    })
}

/// Returns the name that the tensor maps in `field` give each of `indices`, or else the tensor's.
fn read_names<'b>(
    table: Table<'b>,
    field: Field,
    indices: &[usize],
    tensors: &[Tensor<'b>],
) -> Result<Vec<&'b str>> {
    table.file.charge(tensors.len() + indices.len())?;
    let mut aliases = vec![Vec::new(); tensors.len()];
    for map in table.read_tables(field)?.into_iter().rev() {
        let index = map.read_u32(tensor_map::TENSOR)?.into();
        let index = check_index(map, "tensor", index, tensors.len())?;
        aliases[index].push(map.read_string(tensor_map::NAME)?);
    }
    Ok(indices.iter().map(|&index| aliases[index].pop().unwrap_or(tensors[index].name)).collect())
}
