//! Tests of malformed files, and of valid layouts that this crate's writer does not produce.

use flatbuffers::FlatBufferBuilder;
use tosa_dialect::{Diagnostic, Module, OpKind, Type, verify};
use tosa_flatbuffer::File;

use super::encode::{self, FieldValue, Offset};
use super::schema::{self, block, graph, operator, region, tensor, version};
use super::to_flatbuffer;
use crate::source::TOSA_IDENTIFIER;
use crate::{Options, Source, parse};

fn read(bytes: &[u8]) -> Result<Module, Diagnostic> {
    parse(&Source::new("test", bytes), &Options::default())
}

/// An operator's number, region names, input names and output name.
type Operator<'a> = (u32, &'a [&'a str], &'a [&'a str], &'a str);

fn get_operator_number(kind: OpKind) -> u32 {
    schema::OPERATORS.find_number(kind).unwrap()
}

fn write_strings(out: &mut FlatBufferBuilder<'_>, texts: &[&str]) -> FieldValue {
    let items: Vec<_> = texts.iter().map(|text| out.create_string(text)).collect();
    out.create_vector(&items).into()
}

fn write_region(out: &mut FlatBufferBuilder<'_>, name: &str, operators: &[Operator<'_>]) -> Offset {
    let tensors = ["a", "b", "c"].map(|name| {
        let element = FieldValue::U32(schema::ELEMENTS.find_number(Type::I1).unwrap());
        let name = out.create_string(name).into();
        encode::write_table(out, &[(tensor::NAME, name), (tensor::TYPE, element)])
    });
    let operators = operators.iter().map(|&(number, regions, inputs, output)| {
        let regions: Vec<_> =
            (0..).zip(regions.iter().map(|name| out.create_string(name).into())).collect();
        let fields = [
            (operator::OP, FieldValue::U32(number)),
            (
                operator::ATTRIBUTE_TAG,
                FieldValue::U8(if regions.is_empty() { 0 } else { number as u8 }),
            ),
            (operator::ATTRIBUTE, encode::write_table(out, &regions).into()),
            (operator::INPUTS, write_strings(out, inputs)),
            (operator::OUTPUTS, write_strings(out, &[output])),
        ];
        encode::write_table(out, &fields)
    });
    let operators: Vec<_> = operators.collect();
    let fields = [
        (block::OPERATORS, out.create_vector(&operators).into()),
        (block::TENSORS, out.create_vector(&tensors).into()),
        (block::INPUTS, write_strings(out, &["a"])),
        (block::OUTPUTS, write_strings(out, &["c"])),
    ];
    let block = encode::write_table(out, &fields);
    let fields = [
        (region::NAME, out.create_string(name).into()),
        (region::BLOCKS, out.create_vector(&[block]).into()),
    ];
    encode::write_table(out, &fields)
}

/// Builds a file whose regions each compute the `i1` tensor `c` from `a`, optionally through `b`.
fn build_file(major: u32, regions: &[(&str, &[Operator<'_>])]) -> Vec<u8> {
    let mut out = FlatBufferBuilder::new();
    let regions: Vec<_> =
        regions.iter().map(|(name, ops)| write_region(&mut out, name, ops)).collect();
    let version = [(version::MAJOR, FieldValue::U32(major)), (version::DRAFT, FieldValue::U8(0))];
    let fields = [
        (graph::VERSION, encode::write_table(&mut out, &version).into()),
        (graph::REGIONS, out.create_vector(&regions).into()),
    ];
    let root = encode::write_table(&mut out, &fields);
    out.finish(root, Some(TOSA_IDENTIFIER));
    out.finished_data().to_vec()
}

#[test]
fn operators_may_come_in_any_order() {
    let (not, and) =
        (get_operator_number(OpKind::LogicalNot), get_operator_number(OpKind::LogicalAnd));
    let module =
        read(&build_file(1, &[("main", &[(and, &[], &["a", "b"], "c"), (not, &[], &["a"], "b")])]))
            .unwrap();
    verify(&module).unwrap();
    let kinds: Vec<_> =
        module.function("main").unwrap().body(0).ops().map(|op| op.kind()).collect();
    assert_eq!(kinds, [OpKind::LogicalNot, OpKind::LogicalAnd, OpKind::Return]);
}

#[test]
fn each_error_names_its_cause() {
    let (not, branch) =
        (get_operator_number(OpKind::LogicalNot), get_operator_number(OpKind::CondIf));
    let cases: [(u32, &[Operator<'_>], &str); 9] = [
        (
            1,
            &[(get_operator_number(OpKind::ReduceAny), &[], &["a"], "c")],
            "has no attribute table",
        ),
        (0, &[], "version 0.0"),
        (1, &[(102, &[], &["a"], "c")], "operator number 102"),
        (1, &[(999, &[], &["a"], "c")], "operator number 999"),
        (1, &[(not, &[], &["z"], "c")], "'z' is used, but not declared"),
        (1, &[(not, &[], &["b"], "c"), (not, &[], &["c"], "b")], "before an operator defines it"),
        (1, &[(not, &[], &["a"], "c"), (not, &[], &["a"], "c")], "'c' is defined twice"),
        (1, &[(branch, &["missing"], &["a", "a"], "c")], "no region 'missing'"),
        (1, &[(branch, &["main", "main"], &["a", "a"], "c")], "regions are recursive"),
    ];
    for (major, operators, expected) in cases {
        let message = read(&build_file(major, &[("main", operators)])).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn shared_regions_cannot_expand_exponentially() {
    let names: Vec<_> = (0..=60).map(|level| format!("level{level}")).collect();
    let branches: Vec<_> = names[1..].iter().map(|next| [next.as_str(); 2]).collect();
    let branch =
        |branch_names| [(get_operator_number(OpKind::CondIf), branch_names, &["a", "a"][..], "c")];
    let mut bodies: Vec<_> =
        branches.iter().map(|branch_names| branch(&branch_names[..])).collect();
    bodies.push([(get_operator_number(OpKind::Identity), &[], &["a"], "c")]);
    let regions: Vec<_> =
        names.iter().zip(&bodies).map(|(name, ops)| (&name[..], &ops[..])).collect();
    assert!(read(&build_file(1, &regions)).unwrap_err().message.contains("too often"));
}

#[test]
fn a_variable_has_one_tensor_name_in_the_graph_and_its_regions() {
    let read_state = "{ %x = tosa.variable_read @state : tensor<i8> tosa.yield %x : tensor<i8> }";
    let text = format!(
        r#"tosa.variable @state : tensor<i8>
        func.func @main(%c: tensor<i1>) {{
          %y = "tosa.cond_if"(%c) ({read_state}, {read_state}) : (tensor<i1>) -> tensor<i8>
          return
        }}"#
    );
    let bytes = to_flatbuffer(read(text.as_bytes()).unwrap().function("main").unwrap()).unwrap();
    let source = crate::Source::new("in.tosa", bytes);
    let file = File::new(&source, ".tosa");
    let regions = file.root().unwrap().read_tables(graph::REGIONS).unwrap();
    let blocks = regions.iter().flat_map(|region| region.read_tables(region::BLOCKS).unwrap());
    let tensors = blocks.flat_map(|block| block.read_tables(block::TENSORS).unwrap());
    let variables = tensors.filter(|table| table.has(tensor::VARIABLE));
    let names: Vec<_> = variables.map(|table| table.read_string(tensor::NAME).unwrap()).collect();
    assert_eq!(names, ["state"; 3]);
}

#[test]
fn corrupted_file_never_panics() {
    let text = r#"
        tosa.variable @state = dense<[1, 2]> : tensor<2xi8>
        func.func @main(%c: tensor<i1>) -> tensor<1x2xi8> {
          %x = tosa.variable_read @state : tensor<2xi8>
          %y = "tosa.cond_if"(%c) ({ tosa.yield %x : tensor<2xi8> }, {
            %z = tosa.clamp %x {min_val = 0 : i8, max_val = 1 : i8} : (tensor<2xi8>) -> tensor<2xi8>
            tosa.yield %z : tensor<2xi8>
          }) : (tensor<i1>) -> tensor<2xi8>
          %s = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
          %r = tosa.reshape %y, %s : (tensor<2xi8>, !tosa.shape<2>) -> tensor<1x2xi8>
          return %r : tensor<1x2xi8>
        }"#;
    let bytes = to_flatbuffer(read(text.as_bytes()).unwrap().function("main").unwrap()).unwrap();
    let is_valid = |bytes: &[u8]| read(bytes).is_ok_and(|module| verify(&module).is_ok());
    assert!(is_valid(&bytes));
    for offset in 8..bytes.len() {
        // Only padding follows the last name.
        assert!(!is_valid(&bytes[..offset]) || offset + 4 >= bytes.len());
        for byte in [0, 0xFF, bytes[offset] ^ 4] {
            let mut corrupted = bytes.clone();
            corrupted[offset] = byte;
            is_valid(&corrupted);
        }
    }
}

/// A file with version 1.0.0 draft, one unary operator from `a` to `c`, and a constant `b`.
struct DraftFile {
    operator_number: u32,
    attribute_tag: u8,
    element_number: u32,
    /// The byte count of `b`, which has 8 elements.
    constant_bytes: usize,
    has_shape_list: bool,
}

impl DraftFile {
    fn read(&self) -> Result<Module, Diagnostic> {
        let out = &mut FlatBufferBuilder::new();
        let tensors = [("a", 0), ("b", self.constant_bytes), ("c", 0)].map(|(name, byte_count)| {
            let fields = [
                (tensor::NAME, out.create_string(name).into()),
                (tensor::SHAPE, out.create_vector(&[8_i32]).into()),
                (tensor::TYPE, FieldValue::U32(self.element_number)),
                (tensor::DATA, out.create_vector(&vec![0_u8; byte_count]).into()),
            ];
            encode::write_table(out, &fields)
        });
        let fields = [
            (operator::OP, FieldValue::U32(self.operator_number)),
            (operator::ATTRIBUTE_TAG, FieldValue::U8(self.attribute_tag)),
            (operator::INPUTS, write_strings(out, &["a"])),
            (operator::OUTPUTS, write_strings(out, &["c"])),
        ];
        let operator = encode::write_table(out, &fields);
        let mut fields = vec![
            (block::OPERATORS, out.create_vector(&[operator]).into()),
            (block::TENSORS, out.create_vector(&tensors).into()),
            (block::INPUTS, write_strings(out, &["a"])),
            (block::OUTPUTS, write_strings(out, &["c"])),
        ];
        fields.extend(self.has_shape_list.then(|| (block::SHAPES, write_strings(out, &[]))));
        let block = encode::write_table(out, &fields);
        let blocks = out.create_vector(&[block]).into();
        let region = encode::write_table(out, &[(region::BLOCKS, blocks)]);
        let version = encode::write_table(out, &[(version::MAJOR, FieldValue::U32(1))]).into();
        let regions = out.create_vector(&[region]).into();
        let root =
            encode::write_table(out, &[(graph::VERSION, version), (graph::REGIONS, regions)]);
        out.finish(root, Some(TOSA_IDENTIFIER));
        read(out.finished_data())
    }
}

/// An `f32` `SIGMOID` of serialization_lib v1.0.0-rc0. The released numbers mean an `f16` `ERF`.
const RC0_SIGMOID: DraftFile = DraftFile {
    operator_number: 12,
    attribute_tag: 0,
    element_number: 8,
    constant_bytes: 0,
    has_shape_list: false,
};

#[test]
fn prerelease_schema_is_rejected_by_name() {
    let clamp = DraftFile { operator_number: 10, attribute_tag: 7, ..RC0_SIGMOID };
    let old_types = DraftFile { attribute_tag: 12, constant_bytes: 32, ..RC0_SIGMOID };
    for file in [RC0_SIGMOID, clamp, old_types] {
        let message = file.read().unwrap_err().message;
        assert!(message.contains("serialization_lib v1.0.0-rc0"), "{message}");
    }
}

#[test]
fn draft_with_released_schema_is_read() {
    let with_tag = DraftFile { attribute_tag: 12, constant_bytes: 16, ..RC0_SIGMOID };
    let with_shape_list = DraftFile { has_shape_list: true, ..RC0_SIGMOID };
    for file in [with_tag, with_shape_list] {
        let text = file.read().unwrap().to_string();
        assert!(text.contains("tosa.erf %arg0 : (tensor<8xf16>)"), "{text}");
    }
}
