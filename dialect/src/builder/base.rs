//! The builder's state, and the insertion of one verified op.

use crate::{
    Attr, BlockId, Diagnostic, InsertionPoint, Location, Module, Name, NanMode, NewOp, Op, OpId,
    OpKind, Type, ValueId,
};

pub(super) type Result<T = ValueId> = std::result::Result<T, Diagnostic>;

/// Inserts ops into a module. Each op is verified on insertion, and its result types are inferred.
/// Zero points and accumulator types are derived from the operand types.
///
/// [`Builder::at`] inserts ops anywhere in existing IR. [`Builder::new`] builds a new function:
///
/// ```
/// use tosa_dialect::{Builder, Conv, Module, Type};
/// use tosa_exec::{Model, Options, Tensor};
///
/// let mut module = Module::new();
/// let mut b = Builder::new(&mut module, "main");
/// let image = b.input(Type::tensor(&[1, 2, 3, 1], Type::F32));
/// let weights = b.constant([1, 2, 2, 1], &[1.0_f32, -1.0, 1.0, -1.0])?;
/// let bias = b.constant([1], &[0.5_f32])?;
/// let edges = b.conv2d(image, weights, bias, Conv::default())?;
/// let edges = b.clamp(edges, 0.0, 6.0)?;
/// let row = b.reshape(edges, [1, -1])?;
/// b.finish(&[row])?;
///
/// let text = module.to_string();
/// assert!(text.contains("func.func @main(%arg0: tensor<1x2x3x1xf32>) -> tensor<1x2xf32>"));
///
/// let image = Tensor::new(&[1, 2, 3, 1], &[3.0_f32, 1.0, 4.0, 2.0, 1.0, 5.0])?;
/// let outputs = Model::new(module, Options::default())?.session()?.run(&[image])?;
/// assert_eq!(outputs[0].values::<f32>(), Some(&[3.5, 0.0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Builder<'m, Mode = NewFunction> {
    pub(super) module: &'m mut Module,
    pub(super) insertion_point: InsertionPoint,
    pub(super) mode: Mode,
    location: Location,
    nan_mode: NanMode,
}

/// The mode of a [`Builder`] that builds a new function.
#[derive(Debug)]
pub struct NewFunction {
    pub(super) name: String,
    pub(super) entry: BlockId,
}

/// The mode of a [`Builder`] that inserts ops into existing IR.
#[derive(Debug)]
#[non_exhaustive]
pub struct InPlace;

impl<'m> Builder<'m, InPlace> {
    /// Creates a builder that inserts ops at `insertion_point`, in the order of the calls. If
    /// `insertion_point` names an op, the new ops get that op's source location.
    ///
    /// A method that fails may leave unused constants, which `--canonicalize` erases.
    ///
    /// # Panics
    ///
    /// Insertion panics if `insertion_point` names an op that is not in a block.
    pub fn at(module: &'m mut Module, insertion_point: InsertionPoint) -> Self {
        Self::with_mode(module, insertion_point, InPlace)
    }
}

impl<'m, Mode> Builder<'m, Mode> {
    pub(super) fn with_mode(
        module: &'m mut Module,
        insertion_point: InsertionPoint,
        mode: Mode,
    ) -> Self {
        let location = match insertion_point {
            InsertionPoint::Before(op) | InsertionPoint::After(op) => {
                module.op(op).location().clone()
            }
            InsertionPoint::Start(_) | InsertionPoint::End(_) => Location::default(),
        };
        Self { module, insertion_point, mode, location, nan_mode: NanMode::Propagate }
    }

    /// The module, for reading ops and values.
    pub fn module(&self) -> &Module {
        self.module
    }

    /// Returns the type of `value`.
    pub fn ty(&self, value: ValueId) -> Type {
        self.module.value(value).ty()
    }

    /// Sets the `nan_mode` of subsequent ops that have that attribute.
    pub fn set_nan_mode(&mut self, mode: NanMode) {
        self.nan_mode = mode;
    }

    /// Inserts any op and returns its results. Inference refines the result types of `new`, so they
    /// may be unranked.
    ///
    /// # Errors
    ///
    /// Fails, and inserts nothing, if the op does not verify.
    pub fn insert(&mut self, mut new: NewOp) -> Result<Vec<ValueId>> {
        if new.kind.def().attr(Name::NanMode).is_some() && new.attrs.get(Name::NanMode).is_none() {
            new = new.attr(Name::NanMode, self.nan_mode);
        }
        if new.location.offset.is_none() && new.location.loc.is_none() {
            new.location = self.location.clone();
        }
        let op = self.module.insert(self.insertion_point, new);
        self.infer_and_verify(op).inspect_err(|_| self.module.erase(op))?;
        if let InsertionPoint::After(_) | InsertionPoint::Start(_) = self.insertion_point {
            self.insertion_point = InsertionPoint::After(op);
        }
        Ok(self.module.op(op).result_ids().collect())
    }

    fn infer_and_verify(&mut self, id: OpId) -> Result<()> {
        let op = self.module.op(id);
        op.verify()?;
        op.check_spec()?;
        for (result, ty) in op.result_ids().zip(op.infer_result_types().unwrap_or_default()) {
            self.module.set_type(result, ty);
        }
        // Some rules apply only to a ranked result.
        self.module.op(id).verify()?;
        self.module.op(id).check_spec()
    }

    /// Inserts an op with one tensor result, whose element type is `element`.
    pub(super) fn insert_tensor_op(
        &mut self,
        kind: OpKind,
        operands: &[ValueId],
        attrs: impl IntoIterator<Item = (Name, Attr)>,
        element: Type,
    ) -> Result {
        let new = NewOp::new(kind).operands(operands.iter().copied());
        Ok(self.insert(new.attrs(attrs.into_iter().collect()).result(Type::unranked(element)))?[0])
    }

    /// As [`Builder::insert_tensor_op`], with the element type of the first operand.
    pub(super) fn insert_same_element_op(
        &mut self,
        kind: OpKind,
        operands: &[ValueId],
        attrs: impl IntoIterator<Item = (Name, Attr)>,
    ) -> Result {
        let element = operands.first().map_or(Type::F32, |&first| self.ty(first).element());
        self.insert_tensor_op(kind, operands, attrs, element)
    }

    pub(super) fn find_symbol(&self, name: &str) -> Option<Op<'_>> {
        self.module.body().ops().find(|op| op.symbol_name() == Some(name))
    }
}

pub(super) fn make_axis_attr(axis: usize) -> [(Name, Attr); 1] {
    [(Name::Axis, Attr::i32(axis.try_into().unwrap_or(i32::MAX)))]
}
