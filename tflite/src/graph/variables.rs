//! Variables. TOSA 1.0 has them only for `i8` among the integers, so an `i16` or `i32` variable is
//! split into one for each byte.

use std::cell::RefCell;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use tosa_dialect::{Attr, DenseElements, InsertionPoint, Name, NewOp, OpKind, Type};

use super::{Graph, Node, Result, ensure};

/// The variables of a module. Each has a unique key, and a type once it is declared.
#[derive(Default)]
pub struct Variables(RefCell<IndexMap<String, Option<Type>, RandomState>>);

/// Returns the number of TOSA variables that store a variable of type `ty`, and their type.
fn split_type(ty: Type) -> (i32, Type) {
    match ty.element() {
        Type::I1 | Type::I16 | Type::I32 => {
            (ty.element_size().unwrap_or(1) as i32, ty.with_element(Type::I8))
        }
        _ => (1, ty),
    }
}

impl Variables {
    /// Returns the index of the variable `key`.
    pub fn find_or_add(&self, key: String) -> usize {
        let mut variables = self.0.borrow_mut();
        let entry = variables.entry(key);
        let index = entry.index();
        entry.or_default();
        index
    }

    pub fn get_type(&self, index: usize) -> Option<Type> {
        self.0.borrow()[index]
    }

    fn format_symbol(&self, index: usize, part: i32) -> String {
        let variables = self.0.borrow();
        let key = variables.get_index(index).map_or("", |(key, _)| key);
        if part == 0 { key.to_owned() } else { format!("{key}.byte{part}") }
    }

    /// Declares the variable `index` with the value `initial`, unless it is declared.
    pub fn declare(&self, graph: &Graph, index: usize, initial: &DenseElements) -> Result {
        let ty = initial.ty();
        if self.get_type(index).is_some() {
            return Ok(());
        }
        ensure!(graph, ty.is_static(), "a variable must have a static shape, but has type {ty}");
        self.0.borrow_mut()[index] = Some(ty);
        let (part_count, part_type) = split_type(ty);
        for part in 0..part_count {
            let values = match initial.splat_bits() {
                _ if part_type == ty => Ok(initial.clone()),
                Some(bits) => Ok(DenseElements::splat(part_type, bits >> (8 * part))),
                None => initial.bits().and_then(|elements| {
                    DenseElements::from_bits(part_type, elements.map(|bits| bits >> (8 * part)))
                }),
            };
            let values = values.map_err(|error| graph.fail(format_args!("{error}")))?;
            let variable =
                NewOp::variable(&self.format_symbol(index, part), part_type, Some(values));
            let module = &mut *graph.module.borrow_mut();
            module.insert(InsertionPoint::End(module.body().id()), variable);
        }
        Ok(())
    }

    /// Reads the variable `index`, which is declared with the value `initial` if it is new.
    pub fn read<'g>(
        &self,
        graph: &'g Graph,
        index: usize,
        initial: &DenseElements,
    ) -> Result<Node<'g>> {
        self.declare(graph, index, initial)?;
        let ty = self.get_type(index).unwrap_or(initial.ty());
        let (part_count, part_type) = split_type(ty);
        let read_part = |part| {
            let name = Attr::string(&self.format_symbol(index, part));
            graph.apply(OpKind::VariableRead, &[], &[(Name::Name, name)], part_type)
        };
        let mut value = read_part(part_count - 1);
        for part in (0..part_count - 1).rev() {
            value = (value.widen() << 8).combine(OpKind::BitwiseOr, read_part(part).widen() & 255);
        }
        Ok(value.cast(ty.element()))
    }

    pub fn write(&self, index: usize, value: Node<'_>) -> Result {
        let (graph, ty) = (value.graph, value.ty());
        self.declare(graph, index, &DenseElements::splat(ty, 0))?;
        let declared = self.get_type(index).unwrap_or(ty);
        ensure!(graph, declared == ty, "a variable of type {declared} is assigned a {ty}");
        let (part_count, part_type) = split_type(ty);
        for part in 0..part_count {
            let bits = if part == 0 { value } else { value.widen() >> (8 * part) };
            let name = Attr::string(&self.format_symbol(index, part));
            let write = NewOp::new(OpKind::VariableWrite).attr(Name::Name, name);
            graph.insert(write.operands([bits.cast(part_type.element()).id]))?;
        }
        Ok(())
    }
}
