//! The specification's tables of element types, with the profile or extension that each row needs.

use std::fmt;

use smallvec::SmallVec;

use super::signature::OperandDef;
use crate::{Extension, Name, Op, Profile, SpecVersion, Type, Value};

/// The version, profiles and extensions that an implementation needs for a row of types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requirements {
    /// This version or a later one.
    pub version: SpecVersion,
    /// One of these profiles, unless the list is empty.
    pub profiles: &'static [Profile],
    /// All of these extensions.
    pub extensions: &'static [Extension],
}

impl fmt::Display for Requirements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profiles: Vec<_> = self.profiles.iter().map(|profile| profile.keyword()).collect();
        let mut parts = Vec::from_iter((!profiles.is_empty()).then(|| profiles.join(" or ")));
        parts.extend(self.extensions.iter().map(Extension::to_string));
        f.write_str(&parts.join(" and "))?;
        match self.version {
            SpecVersion::V1_0 => Ok(()),
            version => write!(f, " ({version})"),
        }
    }
}

/// One legal combination of element types.
#[derive(Clone, Copy, Debug)]
pub struct TypeRow {
    /// A type for each column.
    pub types: &'static [Type],
    /// What an implementation needs to support the row.
    pub requirements: Requirements,
}

/// The combinations of TOSA 1.1 that have any type of a set in each column. Each also needs the
/// extensions of its types. The zero point of a block-scaled tensor is `f32`.
#[derive(Clone, Copy, Debug)]
pub struct TypeSets {
    /// The types of each column.
    pub types: &'static [&'static [Type]],
    /// What an implementation needs, apart from the extensions of the types.
    pub requirements: Requirements,
}

/// The legal element types of an op.
#[derive(Clone, Copy, Debug)]
pub struct TypeTable {
    /// For each column, the names of the operands, results and type attributes that have its type.
    /// If this is empty, one column applies to every tensor operand and result.
    pub columns: &'static [&'static [&'static str]],
    groups: &'static [&'static [TypeRow]],
    /// The combinations that are legal besides the rows.
    pub sets: &'static [TypeSets],
}

/// An operand, result or attribute that a column covers: column index, name and element type.
type Cell = (usize, &'static str, Type);

impl TypeTable {
    pub(super) const NONE: Self = Self::uniform(&[]);

    pub(super) const fn new(
        columns: &'static [&'static [&'static str]],
        groups: &'static [&'static [TypeRow]],
    ) -> Self {
        Self { columns, groups, sets: &[] }
    }

    pub(super) const fn with_sets(self, sets: &'static [TypeSets]) -> Self {
        Self { sets, ..self }
    }

    pub(super) const fn uniform(groups: &'static [&'static [TypeRow]]) -> Self {
        Self::new(&[], groups)
    }

    /// Returns true if the op has no table, and so accepts every type.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// The rows.
    pub fn rows(&self) -> impl Iterator<Item = &'static TypeRow> + use<> {
        self.groups.iter().copied().flatten()
    }

    /// The row that has the types of `op`, with unsigned and quantized integers read as signless.
    pub fn matching(&self, op: Op<'_>) -> Option<&'static TypeRow> {
        self.find(op, |legal, found| match found {
            Type::Int(int) => legal == Type::int(int.width),
            _ => legal == found,
        })
    }

    /// Iterates over the sets that have the types of `op`.
    pub fn find_sets(&self, op: Op<'_>) -> impl Iterator<Item = &'static TypeSets> + use<> {
        let mut cells = self.collect_cells(op);
        // The verifier has checked the zero points.
        cells.retain(|(_, name, _)| !name.ends_with("_zp"));
        let is_uniform = |&(column, _, ty): &Cell| {
            cells.iter().find(|first| first.0 == column).is_some_and(|first| first.2 == ty)
        };
        let sets = if cells.iter().all(is_uniform) { self.sets } else { &[] };
        sets.iter().filter(move |sets| {
            cells.iter().all(|(column, _, ty)| sets.types[*column].contains(ty))
        })
    }

    /// Returns true if the table is empty, or if a row or a set has the types of `op`.
    pub fn allows(&self, op: Op<'_>) -> bool {
        self.is_empty() || self.matching(op).is_some() || self.find_sets(op).next().is_some()
    }

    /// Returns true if some row has floats exactly where `op` does. The kernels support every
    /// width.
    pub(super) fn has_row_of_same_class(&self, op: Op<'_>) -> bool {
        let is_float = |ty: Type| ty.is_float() || ty == Type::MxInt8;
        self.find(op, |legal, found| is_float(legal) == is_float(found)).is_some()
    }

    /// Lists the types of `op` that the table covers, as in `input: i64, output: f32`.
    pub fn describe(&self, op: Op<'_>) -> String {
        let cells = self.collect_cells(op).into_iter().map(|(_, name, ty)| format!("{name}: {ty}"));
        cells.collect::<Vec<_>>().join(", ")
    }

    fn find(&self, op: Op<'_>, fits: impl Fn(Type, Type) -> bool) -> Option<&'static TypeRow> {
        let cells = self.collect_cells(op);
        self.rows().find(|row| cells.iter().all(|&(column, _, ty)| fits(row.types[column], ty)))
    }

    fn collect_cells(&self, op: Op<'_>) -> SmallVec<[Cell; 8]> {
        let column_of = |name| match self.columns {
            [] => Some(0),
            columns => columns.iter().position(|names| names.contains(&name)),
        };
        let tensor = |(operand_def, value): (&OperandDef, Value<'_>)| {
            let column = column_of(operand_def.name).filter(|_| value.ty().is_tensor())?;
            Some((column, operand_def.name, value.storage()))
        };
        let attribute = |name: Name| {
            Some((column_of(name.as_str())?, name.as_str(), op.attr(name)?.as_type()?.storage()))
        };
        let def = op.def();
        let operands = OperandDef::expand(def.operands).zip(op.operands());
        let results = OperandDef::expand(def.results).zip(op.results());
        let attributes = def.attrs.iter().filter_map(|attr| attribute(attr.name));
        operands.chain(results).filter_map(tensor).chain(attributes).collect()
    }
}
