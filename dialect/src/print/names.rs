//! Assigns the SSA names of values.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::writer::Writer;
use crate::{Attr, Block, Name, Op, OpKind, Type, ValueId};

#[derive(Clone, Copy)]
enum Label {
    /// A value that is not defined within the printed op.
    Missing,
    /// `%arg0`.
    Argument(u32),
    /// `%0`.
    Result(u32),
    /// `%0#1`.
    ResultGroup(u32, u32),
    /// `%cst`, as an index into [`ValueNames::hinted_names`].
    Named(u32),
}

/// The next free number for each kind of name.
#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    argument: u32,
    conflict: u32,
}

fn take_next(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

/// A name for each value of a module.
pub(super) struct ValueNames {
    labels: Vec<Label>,
    hinted_names: Vec<String>,
    /// The hinted names that the current block and its enclosing blocks use.
    used_names: IndexSet<String, RandomState>,
    next: Counters,
    is_generic: bool,
}

impl ValueNames {
    pub fn new(root: Op<'_>, is_generic: bool) -> Self {
        let mut names = Self {
            labels: vec![Label::Missing; root.module().value_bound()],
            hinted_names: Vec::new(),
            used_names: IndexSet::default(),
            next: Counters::default(),
            is_generic,
        };
        root.blocks().for_each(|block| names.name_block(block));
        names
    }

    /// Names the values of `block`, then those of its nested regions in reverse order, as MLIR
    /// does.
    fn name_block(&mut self, block: Block<'_>) {
        let (outer, outer_name_count) = (self.next, self.used_names.len());
        for argument in block.arguments() {
            self.labels[argument.id().index()] =
                Label::Argument(take_next(&mut self.next.argument));
        }
        let mut inner = Vec::new();
        for op in block.ops() {
            self.name_results(op);
            inner.extend(op.blocks());
        }
        inner.into_iter().rev().for_each(|block| self.name_block(block));
        self.used_names.truncate(outer_name_count);
        // The generic form never reuses a number.
        if !self.is_generic {
            self.next = outer;
        }
    }

    fn name_results(&mut self, op: Op<'_>) {
        let mut number = None;
        for (position, result) in op.result_ids().enumerate() {
            let name = if self.is_generic { None } else { get_name_hint(op, position) };
            self.labels[result.index()] = match name {
                Some(name) => self.make_unique(name),
                None if op.result_count() == 1 => Label::Result(take_next(&mut self.next.value)),
                None => {
                    let number = *number.get_or_insert_with(|| take_next(&mut self.next.value));
                    Label::ResultGroup(number, position as u32)
                }
            };
        }
    }

    fn make_unique(&mut self, mut name: String) -> Label {
        if !self.used_names.insert(name.clone()) {
            let stem = name.clone();
            while !self.used_names.insert(name.clone()) {
                name = format!("{stem}_{}", take_next(&mut self.next.conflict));
            }
        }
        self.hinted_names.push(name);
        Label::Named(self.hinted_names.len() as u32 - 1)
    }

    #[inline]
    pub fn write_value(&self, writer: &mut Writer<'_>, value: ValueId) {
        writer.push("%");
        match self.labels[value.index()] {
            Label::Result(number) => writer.write_int(number),
            Label::Argument(number) => {
                writer.push("arg");
                writer.write_int(number);
            }
            Label::ResultGroup(number, position) => write!(writer, "{number}#{position}"),
            Label::Named(index) => writer.push(&self.hinted_names[index as usize]),
            Label::Missing => writer.push("<<UNKNOWN SSA VALUE>>"),
        }
    }

    #[inline]
    pub fn write_values(&self, writer: &mut Writer<'_>, values: impl Iterator<Item = ValueId>) {
        writer.write_list(values, |writer, value| self.write_value(writer, value));
    }

    /// `%0 = `, or nothing for an op with no result.
    #[inline]
    pub fn write_results(&self, writer: &mut Writer<'_>, op: Op<'_>) {
        let Some(first) = op.result_ids().next() else { return };
        match self.labels[first.index()] {
            Label::ResultGroup(number, _) => write!(writer, "%{number}:{}", op.result_count()),
            _ => self.write_values(writer, op.result_ids()),
        }
        writer.push(" = ");
    }
}

#[inline]
fn get_name_hint(op: Op<'_>, position: usize) -> Option<String> {
    match op.kind() {
        OpKind::TensorCast => Some("cast".to_owned()),
        kind if kind.is_neighbor() => get_neighbor_name_hint(op),
        OpKind::ArithConstant => Some(match op.attr(Name::Value) {
            Some(Attr::Bool(value)) => value.to_string(),
            Some(Attr::Int(value, Type::Index)) => format!("c{value}"),
            Some(Attr::Int(value, ty)) => format!("c{value}_{ty}"),
            _ => "cst".to_owned(),
        }),
        _ if op.result_count() > 1 && op.def().results.len() > 1 => {
            op.def().results.get(position).map(|operand_def| operand_def.name.to_owned())
        }
        _ => None,
    }
}

fn get_neighbor_name_hint(op: Op<'_>) -> Option<String> {
    let hint = op.str_attr(Name::Global).or(op.def().format?.result_name)?;
    // Any other name of a global could be malformed, or collide with a numbered value.
    let is_usable = hint.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && hint.chars().all(|c| c.is_ascii_alphanumeric() || "_$.-".contains(c))
        && hint.trim_end_matches(|c: char| c.is_ascii_digit()) != "arg";
    is_usable.then(|| hint.to_owned())
}
