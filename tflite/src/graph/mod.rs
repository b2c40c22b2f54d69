//! Builds TOSA ops as expressions on [`Node`]s, on top of the typed builder.
//!
//! Each op is verified and inferred as it is inserted, and folded if it has small constant operands.
//! An op that fails records the error in the [`Graph`] and returns a placeholder, so expressions
//! need no error handling. A placeholder may have any type.

mod control;
mod elementwise;
mod layout;
mod rescale;
mod size;
mod variables;

use std::cell::{Cell, RefCell};
use std::fmt::Arguments;

use foldhash::HashMap;
use tosa_dialect::{
    Attr, Attrs, BlockId, Builder, DenseElements, InsertionPoint, Location, Module, Name, NewOp,
    OpKind, Traits, Type, Value, ValueId, evaluate,
};

use crate::file::has_supported_size;
pub use rescale::Multiplier;
pub use size::{Size, multiply_sizes};
pub use variables::Variables;

/// The maximum number of elements in an operand or a result of an op that is folded.
const MAX_FOLDED_ELEMENTS: usize = 2048;
/// The budget cost of an op: roughly the bytes of memory that it takes.
const OP_COST: usize = 256;
/// The maximum number of ops between a constant and a value that is copied into a region.
const MAX_COPY_DEPTH: usize = 6;

/// An error whose message is in the [`Graph`].
pub struct Aborted;

pub type Result<T = ()> = std::result::Result<T, Aborted>;

/// Fails with the formatted message unless `$condition` holds.
macro_rules! ensure {
    ($graph:expr, $condition:expr, $($message:tt)*) => {
        let is_satisfied: bool = $condition;
        if !is_satisfied {
            return Err($graph.fail(format_args!($($message)*)));
        }
    };
}
pub(super) use ensure;

/// A module under construction.
pub struct Graph {
    pub module: RefCell<Module>,
    /// The location of new ops.
    pub location: RefCell<Location>,
    /// The message of the first failure.
    pub error: RefCell<Option<String>>,
    /// The block that new ops are appended to.
    block: Cell<BlockId>,
    placeholder: ValueId,
    /// Bounds the size of the module, because subgraphs are inlined.
    budget: Cell<usize>,
    splats: RefCell<HashMap<(BlockId, Type, u64), ValueId>>,
    /// The copy that a block has of a constant of another block.
    copies: RefCell<HashMap<(BlockId, ValueId), ValueId>>,
}

/// A value of a [`Graph`].
#[derive(Clone, Copy)]
pub struct Node<'g> {
    pub graph: &'g Graph,
    pub id: ValueId,
}

impl Graph {
    /// Creates a graph whose size may be proportional to `file_bytes`.
    pub fn new(file_bytes: usize) -> Self {
        let mut module = Module::new();
        let block = module.create_block([Type::tensor(&[], Type::I32)]);
        Self {
            placeholder: module.block(block).argument(0).id(),
            module: RefCell::new(module),
            location: RefCell::default(),
            error: RefCell::default(),
            block: Cell::new(block),
            budget: Cell::new(file_bytes.saturating_mul(OP_COST).saturating_add(1 << 26)),
            splats: RefCell::default(),
            copies: RefCell::default(),
        }
    }

    /// Records `message`, unless there is an earlier failure.
    #[cold]
    pub fn fail(&self, message: Arguments<'_>) -> Aborted {
        self.error.borrow_mut().get_or_insert_with(|| message.to_string());
        Aborted
    }

    /// Records the error of `result`, if it has one.
    pub fn check<T>(&self, result: tosa_flatbuffer::Result<T>) -> Result<T> {
        result.map_err(|error| self.fail(format_args!("{error}")))
    }

    /// Fails if anything has failed.
    pub fn check_status(&self) -> Result {
        if self.error.borrow().is_none() { Ok(()) } else { Err(Aborted) }
    }

    /// Deducts `count` items of `item_bytes` each from the budget.
    pub fn charge(&self, count: usize, item_bytes: usize) -> Result {
        let remaining = self.budget.get().checked_sub(count.saturating_mul(item_bytes));
        self.budget.set(remaining.unwrap_or(0));
        ensure!(self, remaining.is_some(), "the program is too large for the size of its file");
        self.check_status()
    }

    pub fn get_node(&self, id: ValueId) -> Node<'_> {
        Node { graph: self, id }
    }

    /// Appends `new`, and returns its results.
    pub fn insert(&self, mut new: NewOp) -> Result<Vec<ValueId>> {
        self.charge(1 + new.operands.len() / 8, OP_COST)?;
        for operand in &mut new.operands {
            *operand = self.copy_outer_constant(*operand);
        }
        new.location = self.location.borrow().clone();
        let module = &mut *self.module.borrow_mut();
        let results =
            self.check(Builder::at(module, InsertionPoint::End(self.block.get())).insert(new))?;
        for &result in &results {
            let ty = module.value(result).ty();
            let is_supported = |shape: &[i64]| has_supported_size(shape) && !shape.contains(&0);
            let is_supported = !ty.is_tensor() || ty.shape().is_some_and(is_supported);
            ensure!(self, is_supported, "a tensor of type {ty} is empty, unranked or too large");
        }
        Ok(results)
    }

    fn insert_value(&self, new: NewOp) -> Node<'_> {
        self.get_node(self.insert(new).map_or(self.placeholder, |results| results[0]))
    }

    /// Appends an op with one result, whose type is `ty` as refined by inference.
    pub fn apply(
        &self,
        kind: OpKind,
        operands: &[Node<'_>],
        attrs: &[(Name, Attr)],
        ty: Type,
    ) -> Node<'_> {
        let new = NewOp::new(kind).operands(operands.iter().map(|operand| operand.id));
        let node = self.insert_value(new.attrs(Attrs::new(attrs.iter().cloned())).result(ty));
        let folded = fold(self.module.borrow().value(node.id));
        folded.map_or(node, |values| {
            if values.splat_bits().is_none() && values.element_count() <= MAX_FOLDED_ELEMENTS {
                _ = self.charge(values.element_count(), size_of::<u32>());
            }
            self.create_constant(values)
        })
    }

    pub fn create_constant(&self, values: DenseElements) -> Node<'_> {
        let key = values.splat_bits().map(|bits| (self.block.get(), values.ty(), bits));
        if let Some(id) = key.and_then(|key| self.splats.borrow().get(&key).copied()) {
            return self.get_node(id);
        }
        let node = self.insert_value(NewOp::constant(values));
        self.splats.borrow_mut().extend(key.map(|key| (key, node.id)));
        node
    }

    /// A constant of this static `shape`, whose every element is `value`.
    pub fn create_splat(&self, shape: &[i64], element: Type, value: f64) -> Node<'_> {
        let values = DenseElements::splat(Type::tensor(shape, element), encode(element, value));
        self.create_constant(values)
    }

    /// A constant vector of integers.
    pub fn create_ints(&self, element: Type, values: &[i64]) -> Node<'_> {
        self.create_constant(DenseElements::vector(values, element))
    }

    /// A constant vector of `values`, rounded to `element`.
    pub fn create_floats(&self, element: Type, values: &[f64]) -> Node<'_> {
        let bits = Vec::from_iter(values.iter().map(|&value| encode(element, value) as i64));
        self.create_ints(element, &bits)
    }

    /// The `i32` vector of 0 to `count - 1`.
    pub fn create_iota(&self, count: i64) -> Node<'_> {
        let count = self.charge(count as usize, size_of::<u32>()).map_or(1, |()| count);
        self.create_ints(Type::I32, &Vec::from_iter(0..count))
    }

    /// A region of TOSA uses no outer value, so it gets its own copy of each constant.
    fn copy_outer_constant(&self, id: ValueId) -> ValueId {
        let key = (self.block.get(), id);
        let new = {
            let module = self.module.borrow();
            let value = module.value(id);
            let is_outer = value.block().is_some_and(|block| block.id() != key.0);
            match value.producer() {
                Some(op) if is_outer && is_constant_expression(value, MAX_COPY_DEPTH) => {
                    op.to_new_op()
                }
                _ => return id,
            }
        };
        let existing = self.copies.borrow().get(&key).copied();
        let copy = existing.unwrap_or_else(|| self.insert_value(new).id);
        self.copies.borrow_mut().insert(key, copy);
        copy
    }
}

fn encode(element: Type, value: f64) -> u64 {
    if let Type::Float(float) = element { float.round(value) } else { value as i64 as u64 }
}

/// Returns true for a constant, and for weights that are dequantized by up to `depth` ops.
fn is_constant_expression(value: Value<'_>, depth: usize) -> bool {
    use OpKind::{Cast, Mul, Reshape, Sub, Transpose};
    value.constant().is_some()
        || value.producer().is_some_and(|op| {
            depth > 0
                && matches!(op.kind(), Cast | Mul | Reshape | Sub | Transpose)
                && op.operands().all(|operand| is_constant_expression(operand, depth - 1))
        })
}

/// Evaluates the op that produces `value`, if that is cheap.
fn fold(value: Value<'_>) -> Option<DenseElements> {
    let op = value.producer().filter(|_| value.ty().is_tensor())?;
    let shares_data = op.kind() == OpKind::Reshape
        || op.has_traits(Traits::DATA_MOVEMENT) && op.operand(0).constant()?.splat_bits().is_some();
    let is_small = |ty: Type| ty.element_count().is_some_and(|count| count <= MAX_FOLDED_ELEMENTS);
    let mut operands = Vec::new();
    for operand in op.operands() {
        operands.push(operand.constant().filter(|values| shares_data || is_small(values.ty()))?);
    }
    let is_cheap = shares_data || is_small(value.ty()) && op.attr(Name::Stride).is_none();
    (is_cheap && op.is_pure()).then(|| evaluate(op, &operands).ok()?.pop())?
}

impl<'g> Node<'g> {
    pub fn ty(self) -> Type {
        self.graph.module.borrow().value(self.id).ty()
    }

    pub fn element(self) -> Type {
        self.ty().element()
    }

    pub fn shape(self) -> &'static [i64] {
        self.ty().shape().unwrap_or_default()
    }

    pub fn rank(self) -> usize {
        self.shape().len()
    }

    pub fn get_constant(self) -> Option<DenseElements> {
        self.graph.module.borrow().value(self.id).constant().cloned()
    }

    /// Returns true for a constant, and for dequantized weights.
    pub fn is_constant_expression(self) -> bool {
        is_constant_expression(self.graph.module.borrow().value(self.id), MAX_COPY_DEPTH)
    }

    /// Applies an op to this node and `others`, with a result of this node's element type.
    pub fn apply(self, kind: OpKind, others: &[Self], attrs: &[(Name, Attr)]) -> Self {
        self.apply_as(kind, others, attrs, self.element())
    }

    /// As [`Node::apply`], with a result of the element type `element`.
    pub fn apply_as(
        self,
        kind: OpKind,
        others: &[Self],
        attrs: &[(Name, Attr)],
        element: Type,
    ) -> Self {
        self.graph.apply(kind, &[&[self], others].concat(), attrs, Type::unranked(element))
    }
}
