//! Unverified op insertion with explicit result types.

use tosa_dialect::{
    Attr, DYNAMIC, DenseElements, Dims, InsertionPoint, Location, Module, Name, NewOp, Op, OpId,
    OpKind, Type, Value, ValueId, evaluate, is_result_defined,
};

use super::constants::{get_constant, skip_operand_casts};
use super::permutation;

/// Inserts ops in order at one insertion point, with the source location of the op or value there.
/// Unlike [`tosa_dialect::Builder`], it neither verifies ops nor infers types, so insertion cannot
/// fail: the caller guarantees valid operands, and methods may panic on invalid ones.
#[derive(Debug)]
pub struct Rewriter<'m> {
    pub(crate) module: &'m mut Module,
    at: InsertionPoint,
    /// `None` means the location of the op in `at`, which is then cloned only on insertion.
    location: Option<Location>,
}

impl<'m> Rewriter<'m> {
    /// Creates a rewriter that inserts before `op`.
    #[inline]
    pub fn before(module: &'m mut Module, op: OpId) -> Self {
        Self { module, at: InsertionPoint::Before(op), location: None }
    }

    /// Creates a rewriter that inserts immediately after the definition of `value`.
    pub fn after(module: &'m mut Module, value: ValueId) -> Self {
        let value = module.value(value);
        let at = match value.producer() {
            Some(op) => InsertionPoint::After(op.id()),
            None => InsertionPoint::Start(value.block().expect("an argument has a block").id()),
        };
        Self { location: Some(value.location().clone()), module, at }
    }

    /// The module, for edits other than insertion.
    pub fn module_mut(&mut self) -> &mut Module {
        self.module
    }

    /// Returns the op with the id `op`.
    #[inline]
    pub fn op(&self, op: OpId) -> Op<'_> {
        self.module.op(op)
    }

    /// Returns the value with the id `value`.
    pub fn value(&self, value: ValueId) -> Value<'_> {
        self.module.value(value)
    }

    /// Returns the type of `value`.
    pub fn ty(&self, value: ValueId) -> Type {
        self.value(value).ty()
    }

    /// Inserts an op and returns its first result.
    pub fn insert(&mut self, new: NewOp) -> ValueId {
        let location = match self.at {
            InsertionPoint::Before(op) => self.op(op).location().clone(),
            _ => self.location.clone().unwrap_or_default(),
        };
        let op = self.module.insert(self.at, new.location(location));
        if !matches!(self.at, InsertionPoint::Before(_)) {
            self.at = InsertionPoint::After(op);
        }
        self.op(op).result(0).id()
    }

    /// Inserts an op without attributes, with one result of type `result`.
    pub fn insert_simple(&mut self, kind: OpKind, operands: &[ValueId], result: Type) -> ValueId {
        self.insert(NewOp::new(kind).operands(operands.iter().copied()).result(result))
    }

    /// Inserts an op without attributes whose result has the type of its first operand.
    pub fn insert_same_type(&mut self, kind: OpKind, operands: &[ValueId]) -> ValueId {
        self.insert_simple(kind, operands, self.ty(operands[0]))
    }

    /// Inserts a constant that replaces a value of type `like`, which may be quantized or a shape.
    pub fn constant(&mut self, values: DenseElements, like: Type) -> ValueId {
        let (kind, ty) = match like {
            Type::Shape(_) => (OpKind::ConstShape, like),
            _ => (OpKind::Const, like.with_shape(values.ty().shape().unwrap_or_default())),
        };
        let keeps_elements = like.is_quantized() || kind == OpKind::ConstShape;
        let values = if keeps_elements { values } else { values.with_type(ty) };
        self.insert(NewOp::new(kind).result(ty).attr(Name::Values, values))
    }

    /// Inserts a splat constant. `value` is an integer, or the bit pattern of a float.
    pub fn splat(&mut self, shape: &[i64], element: Type, value: i64) -> ValueId {
        self.constant(
            DenseElements::splat(Type::tensor(shape, element.storage()), value as u64),
            element,
        )
    }

    /// Inserts a one-element constant of rank `rank`, which broadcasts against tensors of that rank.
    pub fn scalar(&mut self, rank: usize, element: Type, value: i64) -> ValueId {
        self.splat(&vec![1; rank], element, value)
    }

    /// Evaluates `op` with its reference kernel. Returns `None` if that fails or, unless
    /// `allow_unpredictable`, if the result is undefined.
    pub(crate) fn evaluate(
        &mut self,
        op: OpId,
        allow_unpredictable: bool,
    ) -> Option<Vec<DenseElements>> {
        let temporary = skip_operand_casts(self.op(op)).map(|new| self.module.create(new));
        let op = self.op(temporary.unwrap_or(op));
        let operands: Option<Vec<_>> = op.operands().map(get_constant).collect();
        let results = operands.and_then(|operands| {
            evaluate(op, &operands)
                .ok()
                .filter(|_| allow_unpredictable || is_result_defined(op, &operands))
        });
        temporary.into_iter().for_each(|op| self.module.erase(op));
        results
    }

    /// Evaluates the single result of `op`, and inserts it as a constant.
    pub(crate) fn fold(&mut self, op: OpId) -> Option<ValueId> {
        let values = self.evaluate(op, false)?.pop()?;
        Some(self.constant(values, self.op(op).result(0).ty()))
    }

    /// Inserts a `tosa.const_shape`.
    pub fn const_shape(&mut self, sizes: &[i64]) -> ValueId {
        self.insert(NewOp::const_shape(sizes))
    }

    /// Returns `value` with the compatible type `ty`, through a `tensor.cast` if necessary.
    pub fn cast_shape(&mut self, value: ValueId, ty: Type) -> ValueId {
        if self.ty(value) == ty {
            value
        } else {
            self.insert_simple(OpKind::TensorCast, &[value], ty)
        }
    }

    /// Returns `value` with the element type `element`, through a `tosa.cast` if necessary.
    pub fn cast(&mut self, value: ValueId, element: Type) -> ValueId {
        let ty = self.ty(value).with_element(element);
        if self.ty(value) == ty { value } else { self.insert_simple(OpKind::Cast, &[value], ty) }
    }

    /// Inserts a `tosa.reshape`. At most one of `sizes` may be dynamic.
    pub fn reshape(&mut self, value: ValueId, sizes: &[i64]) -> ValueId {
        let shape = self.const_shape(sizes);
        self.insert_simple(OpKind::Reshape, &[value, shape], self.ty(value).with_shape(sizes))
    }

    /// Prepends dimensions of size 1 to a ranked `value` until its rank is `rank`.
    pub fn raise_rank(&mut self, value: ValueId, rank: usize) -> ValueId {
        let Some(old) = self.ty(value).shape().filter(|old| old.len() < rank) else { return value };
        let added = rank - old.len();
        let sizes: Dims = std::iter::repeat_n(1, added).chain(old.iter().copied()).collect();
        if permutation::count_dynamic_dims(old) < 2 {
            return self.reshape(value, &sizes);
        }
        // A reshape can infer only one dynamic size, so the sizes are read with `tosa.dim`.
        let mut parts = vec![self.const_shape(&sizes[..added])];
        parts.extend(old.iter().zip(0..).map(|(&size, axis)| match size {
            DYNAMIC => {
                let dim = NewOp::new(OpKind::Dim).operands([value]).result(Type::Shape(1));
                self.insert(dim.attr(Name::Axis, Attr::i32(axis)))
            }
            _ => self.const_shape(&[size]),
        }));
        let shape = self.insert_simple(OpKind::ConcatShape, &parts, Type::Shape(rank as u32));
        self.insert_simple(OpKind::Reshape, &[value, shape], self.ty(value).with_shape(&sizes))
    }

    /// Inserts a `tosa.transpose`.
    pub fn transpose(&mut self, value: ValueId, perms: &[i64]) -> ValueId {
        let ty = permutation::permute_type(self.ty(value), perms);
        let transpose = NewOp::new(OpKind::Transpose).operands([value]).result(ty);
        self.insert(transpose.attr(Name::Perms, Attr::i32s(perms)))
    }

    /// Inserts a `tosa.concat` of at least one part. The sizes along `axis` must be static.
    pub fn concat(&mut self, parts: &[ValueId], axis: usize) -> ValueId {
        let ty = self.ty(parts[0]);
        let mut shape = Dims::from_slice(ty.shape().unwrap_or_default());
        shape[axis] = parts.iter().map(|&part| self.ty(part).dim(axis)).sum();
        let concat = NewOp::new(OpKind::Concat).operands(parts.iter().copied());
        self.insert(concat.result(ty.with_shape(&shape)).attr(Name::Axis, Attr::i32(axis as i32)))
    }

    /// Inserts a `tosa.reverse`.
    pub fn reverse(&mut self, value: ValueId, axis: i32) -> ValueId {
        let reverse = NewOp::new(OpKind::Reverse).operands([value]).result(self.ty(value));
        self.insert(reverse.attr(Name::Axis, Attr::i32(axis)))
    }

    /// Inserts a `tosa.pad`. `fill` creates the padding value.
    pub fn pad(
        &mut self,
        value: ValueId,
        padding: &[i64],
        fill: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        let ty = self.ty(value);
        let sizes = padding.chunks(2).enumerate().map(|(axis, ends)| match ty.dim(axis) {
            DYNAMIC => DYNAMIC,
            size => size.saturating_add(ends[0]).saturating_add(ends[1]),
        });
        let ty = ty.with_shape(&sizes.collect::<Dims>());
        let operands = [value, self.const_shape(padding), fill(self)];
        self.insert_simple(OpKind::Pad, &operands, ty)
    }

    /// Inserts a `tosa.slice` with the result type `result`.
    pub fn slice(&mut self, value: ValueId, start: &[i64], size: &[i64], result: Type) -> ValueId {
        let operands = [value, self.const_shape(start), self.const_shape(size)];
        self.insert_simple(OpKind::Slice, &operands, result)
    }

    /// Inserts a copy of `op` whose first operand is `input`.
    pub(crate) fn insert_with_input(&mut self, op: OpId, input: ValueId) -> ValueId {
        self.insert(copy_with_input(self.op(op), input))
    }
}

/// Returns the description of `op` with `input` as its first operand.
pub(crate) fn copy_with_input(op: Op<'_>, input: ValueId) -> NewOp {
    let mut new = op.to_new_op();
    new.operands[0] = input;
    new
}
