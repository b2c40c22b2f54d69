//! The state of the `.tosa` writer, its tensor names and its operator tables.

use flatbuffers::FlatBufferBuilder;
use foldhash::{HashMap, HashSet};
use tosa_dialect::{DenseElements, OpKind, SymbolTable, Value, ValueId};
use tosa_flatbuffer::Field;

use crate::formats::tosa_flatbuffer::encode::{self, FieldValue, Offset};
use crate::formats::tosa_flatbuffer::schema::{self, operator};

/// The 2 GB limit of a flatbuffer, minus headroom for the tables of the last op.
pub(super) const MAX_BYTES: usize = (1 << 31) - (1 << 24);

pub(super) struct Writer<'m> {
    pub out: FlatBufferBuilder<'m>,
    pub symbols: SymbolTable,
    pub names: HashMap<ValueId, Offset>,
    pub variables: HashMap<&'m str, Offset>,
    pub used_names: HashSet<String>,
    /// The constant data written so far, shared by all regions that declare an equal constant.
    pub data: HashMap<DenseElements, FieldValue>,
    /// The index and name of each graph output whose value already has another name.
    pub copied_outputs: Vec<(usize, Offset)>,
    pub regions: Vec<Offset>,
    pub is_draft: bool,
    /// The feature bits that a reader must know.
    pub features: u64,
}

/// The tables written so far for one block.
#[derive(Default)]
pub(super) struct BlockTables<'m> {
    pub operators: Vec<Offset>,
    pub tensors: Vec<Offset>,
    pub shapes: Vec<Offset>,
    pub constants: HashSet<ValueId>,
    pub variables: HashMap<&'m str, Offset>,
}

impl<'m> Writer<'m> {
    pub fn write_string(&mut self, text: &str) -> Offset {
        self.out.create_string(text).as_union_value()
    }

    /// Writes a unique tensor name: `preferred`, with a numeric suffix if that is in use.
    pub fn write_unique_name(&mut self, mut preferred: String) -> Offset {
        while self.used_names.contains(&preferred) {
            preferred = format!("{preferred}_{}", self.used_names.len());
        }
        let name = self.write_string(&preferred);
        self.used_names.insert(preferred);
        name
    }

    pub fn write_numbered_name(&mut self) -> Offset {
        self.write_unique_name(format!("t{}", self.used_names.len()))
    }

    pub fn get_value_name(&mut self, value: Value<'m>) -> Offset {
        let name =
            self.names.get(&value.id()).copied().unwrap_or_else(|| self.write_numbered_name());
        self.names.insert(value.id(), name);
        name
    }

    pub fn write_operator(
        &mut self,
        kind: OpKind,
        fields: &[(Field, FieldValue)],
        names: [&[Offset]; 2],
        tables: &mut BlockTables<'m>,
    ) {
        let number = |kind| schema::OPERATORS.find_number(kind).unwrap_or_default();
        self.is_draft |= number(kind) > schema::LAST_OPERATOR_OF_1_0;
        let attribute = encode::write_table(&mut self.out, fields);
        let [inputs, outputs] = names.map(|names| self.out.create_vector(names).into());
        // Arm's tools encode a variable access as an `IDENTITY` with the attribute tag of the
        // access.
        let fields = [
            (
                operator::OP,
                FieldValue::U32(number(if is_variable_access(kind) {
                    OpKind::Identity
                } else {
                    kind
                })),
            ),
            (operator::ATTRIBUTE, attribute.into()),
            (operator::INPUTS, inputs),
            (operator::OUTPUTS, outputs),
            (operator::ATTRIBUTE_TAG, FieldValue::U8(number(kind) as u8)),
        ];
        tables.operators.push(encode::write_table(&mut self.out, &fields));
    }
}

pub(super) fn is_variable_access(kind: OpKind) -> bool {
    matches!(kind, OpKind::VariableRead | OpKind::VariableWrite)
}
