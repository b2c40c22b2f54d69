//! Constants, variables, `identity` and `custom`.

use super::prelude::*;
use crate::Profile;
use crate::limits::MAX_RANK;

const STORABLE: &[TypeRow] = &[
    row(&[BOOL], PRO_ANY),
    row(&[I4], EXT_INT4),
    row(&[I8], PRO_ANY),
    row(&[I16], PRO_ANY),
    row(&[I32], PRO_ANY),
    row(&[I48], EXT_INT16),
    row(&[I64], EXT_INT64),
];

pub static CONST: OpDef = OpDef {
    name: "tosa.const",
    summary: "A constant tensor.",
    attrs: &[AttrDef::new(Name::Values, AttrKind::Elements)],
    traits: Traits::pure(Traits::CONSTANT),
    types: TypeTable::uniform(&[
        STORABLE,
        FLOATS,
        FP8,
        &[
            row(&[E2M1], EXT_MXFP),
            row(&[E2M3], EXT_MXFP),
            row(&[E3M2], EXT_MXFP),
            row(&[E8M0], EXT_MXFP),
            row(&[MXINT8], EXT_MXFP),
        ],
    ])
    .with_sets(&[BLOCK_SCALED_SETS]),
    verify: verify_const,
    ..OpDef::BASE
};

pub static IDENTITY: OpDef = OpDef {
    name: "tosa.identity",
    summary: "The operand itself.",
    operands: &[OperandDef::new("input1", Constraint::TENSOR)],
    types: TypeTable::uniform(&[STORABLE, FLOATS, FP8]).with_sets(&[BLOCK_SCALED_SETS]),
    check_spec: |op| check_same_storage(op, 0),
    kernel: Some(|_| Box::new(reference::RefCopy)),
    ..OpDef::ELEMENTWISE_UNARY
};

pub static CUSTOM: OpDef = OpDef {
    name: "tosa.custom",
    summary: "A call to a kernel that the user supplies.",
    operands: &[OperandDef::variadic("input_list", Constraint::TENSOR)],
    results: &[OperandDef::variadic("output_list", Constraint::TENSOR)],
    attrs: &[
        AttrDef::new(Name::OperatorName, AttrKind::String),
        AttrDef::new(Name::DomainName, AttrKind::String),
        AttrDef::new(Name::ImplementationAttrs, AttrKind::String),
    ],
    traits: Traits::empty(),
    ..OpDef::BASE
};

const fn variables_in(profiles: &'static [Profile]) -> crate::ops::Requirements {
    crate::ops::Requirements { profiles, ..extensions(&[Ext::Variable]) }
}

const VARIABLE_OP: OpDef = OpDef {
    results: &[],
    attrs: &[AttrDef::new(Name::Name, AttrKind::String)],
    traits: Traits::empty(),
    types: TypeTable::uniform(&[&[
        row(&[I8], variables_in(&[Profile::Int])),
        row(&[F16], variables_in(&[Profile::Fp])),
        row(&[F32], variables_in(&[Profile::Fp])),
    ]]),
    ..OpDef::BASE
};

pub static VARIABLE: OpDef = OpDef {
    name: "tosa.variable",
    summary: "A tensor that keeps its value from one inference to the next.",
    attrs: &[
        AttrDef::new(Name::SymName, AttrKind::String),
        AttrDef::new(Name::VarShape, AttrKind::Indices),
        AttrDef::new(Name::Type, AttrKind::Type),
        AttrDef::optional(Name::InitialValue, AttrKind::Any),
    ],
    verify: |op| {
        let sizes = op.attr(Name::VarShape).and_then(|attr| attr.as_dense());
        let is_shape = sizes
            .is_some_and(|sizes| sizes.element_count() <= MAX_RANK && sizes.to_ints().is_some());
        ensure!(op, is_shape, "'var_shape' must list at most {MAX_RANK} sizes");
        let is_tensor = op.attr(Name::InitialValue).is_none_or(|attr| attr.as_dense().is_some());
        ensure!(op, is_tensor, "'initial_value' must be a constant tensor");
        Ok(())
    },
    ..VARIABLE_OP
};

pub static VARIABLE_WRITE: OpDef = OpDef {
    name: "tosa.variable_write",
    summary: "Writes a variable.",
    operands: &[OperandDef::new("input1", Constraint::TENSOR)],
    ..VARIABLE_OP
};

pub static VARIABLE_READ: OpDef = OpDef {
    name: "tosa.variable_read",
    summary: "Reads a variable.",
    results: &[OperandDef::new("output1", Constraint::TENSOR)],
    ..VARIABLE_OP
};

fn verify_const(op: Op<'_>) -> CheckResult {
    let Some(values) = op.constant() else { return Ok(()) };
    let (values, result) = (values.ty(), op.result(0).ty());
    let element = match values.element() {
        Type::BlockScaled(value, scales) => {
            let actual = scales.map_or(0, |scales| scales.len());
            let expected = values.element_count().unwrap_or(0) / crate::BLOCK_SIZE as usize;
            ensure!(op, actual == expected, "has {actual} scales for {expected} blocks");
            Type::BlockScaled(value, None)
        }
        element => element,
    };
    let same_elements = [result.element(), result.storage()].contains(&element);
    let fits = same_elements && values.shape() == result.shape();
    ensure!(op, fits, "has values of type {values}, but a result of type {result}");
    Ok(())
}
