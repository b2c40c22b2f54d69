//! Evaluates one op on constant operands with its reference kernel.

use std::sync::Arc;

use tosa_runtime::reference::ReferenceKernel;
use tosa_runtime::types::{ElementType, View, ViewMut};

use crate::limits::MAX_CONSTANT_BYTES;
use crate::ops::KnownShapes;
use crate::ops::rules::ensure;
use crate::{Buffer, DataError, DenseElements, Diagnostic, Op, OpKind, Traits, Type, Value};

/// Evaluates `op` on `operands`, whose shapes must match the op's operand types.
///
/// Results have inferred shapes and unquantized elements; the result of a shape op is a vector of
/// `index`. A splat stays a splat through elementwise and data movement ops, and a reshape shares
/// its operand's data.
pub fn evaluate(op: Op<'_>, operands: &[&DenseElements]) -> Result<Vec<DenseElements>, Diagnostic> {
    let kernel = op.kernel()?;
    for (index, (value, actual)) in op.operands().zip(operands).enumerate() {
        let count = value.ty().constant_type().element_count();
        let fits = count == Some(actual.element_count()) || count == Some(0);
        ensure!(op[index], fits, "needs operands of known shape to be evaluated");
    }
    let types = infer_result_types(op, operands)?;
    let keeps_data = matches!(op.kind(), OpKind::Reshape | OpKind::Identity | OpKind::TensorCast);
    let moves_splat = op.has_traits(Traits::DATA_MOVEMENT) && operands[0].splat_bits().is_some();
    if keeps_data || moves_splat {
        let same_size = types[0].byte_size() == operands[0].ty().byte_size();
        ensure!(op, same_size || !keeps_data, "cannot turn {} into {}", operands[0].ty(), types[0]);
        return Ok(vec![operands[0].with_type(types[0])]);
    }

    let inputs = load_operands(op, operands).map_err(|error| op.error(error))?;
    let has_splat_result = op.has_traits(Traits::ELEMENTWISE)
        && (0..op.def().data_operands).all(|index| is_broadcast_splat(op, operands, index));
    if !has_splat_result {
        return run_kernel(op, &*kernel, &inputs, &types);
    }
    let splat = run_kernel(op, &*kernel, &inputs, &[types[0].with_shape(&[1])])?;
    Ok(vec![splat[0].with_type(types[0])])
}

/// Elementwise kernels broadcast, so a splat operand or result needs only one element.
fn is_broadcast_splat(op: Op<'_>, operands: &[&DenseElements], index: usize) -> bool {
    let per_channel = op.kind() == OpKind::Rescale && op.bool_attr(crate::Name::PerChannel);
    op.has_traits(Traits::ELEMENTWISE)
        && !per_channel
        && index < op.def().data_operands
        && operands[index].splat_bits().is_some()
}

pub(crate) fn load_operands(
    op: Op<'_>,
    operands: &[&DenseElements],
) -> Result<Vec<KernelTensor>, DataError> {
    let load = |(index, value): (usize, Value<'_>)| {
        let (ty, is_splat) = (value.ty().constant_type(), is_broadcast_splat(op, operands, index));
        KernelTensor::load(operands[index], if is_splat { ty.with_shape(&[1]) } else { ty })
    };
    op.operands().enumerate().map(load).collect()
}

fn infer_result_types(op: Op<'_>, operands: &[&DenseElements]) -> Result<Vec<Type>, Diagnostic> {
    let computed = op
        .operands()
        .zip(operands)
        .filter(|(value, _)| matches!(value.ty(), Type::Shape(1..)) && value.constant().is_none());
    let known: KnownShapes =
        computed.filter_map(|(value, actual)| Some((value.id(), actual.to_ints()?))).collect();
    let types = (0..op.result_count()).map(|result| {
        op.inferred_type(result, &known).map(Type::constant_type).filter(|ty| ty.is_static())
    });
    types.collect::<Option<_>>().ok_or_else(|| op.error("has a result of unknown shape"))
}

/// An operand or result in the form that a kernel accesses.
pub(crate) struct KernelTensor {
    element: ElementType,
    shape: Vec<usize>,
    data: Arc<Buffer>,
}

impl KernelTensor {
    fn new(ty: Type, data: Arc<Buffer>) -> Result<Self, DataError> {
        let layout = ty.runtime_element().zip(ty.runtime_shape());
        let (element, shape) = layout.ok_or(DataError::UnsupportedType(ty))?;
        Ok(Self { element, shape, data })
    }

    fn load(values: &DenseElements, ty: Type) -> Result<Self, DataError> {
        Self::new(ty, values.with_type(ty).load()?)
    }

    fn zeroed(ty: Type) -> Result<Self, DataError> {
        let size = ty.byte_size().filter(|&size| size <= MAX_CONSTANT_BYTES);
        Self::new(ty, Arc::new(Buffer::zeroed(size.ok_or(DataError::TooLarge(ty))?)))
    }

    pub fn view(&self) -> View<'_> {
        View { element: self.element, shape: &self.shape, bytes: &self.data }
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        let bytes: &mut Buffer = Arc::make_mut(&mut self.data);
        ViewMut { element: self.element, shape: &self.shape, bytes }
    }
}

fn run_kernel(
    op: Op<'_>,
    kernel: &dyn ReferenceKernel,
    inputs: &[KernelTensor],
    types: &[Type],
) -> Result<Vec<DenseElements>, Diagnostic> {
    let outputs: Result<Vec<_>, _> = types.iter().map(|&ty| KernelTensor::zeroed(ty)).collect();
    let mut outputs = outputs.map_err(|error| op.error(error))?;
    let operands: Vec<_> = inputs.iter().map(KernelTensor::view).collect();
    let mut results: Vec<_> = outputs.iter_mut().map(KernelTensor::view_mut).collect();
    kernel.run(&operands, &mut results).map_err(|error| op.error(format!("fails: {error}")))?;
    let constants =
        outputs.into_iter().zip(types).map(|(out, &ty)| DenseElements::from_buffer(ty, out.data));
    constants.collect::<Result<_, _>>().map_err(|error| op.error(error))
}
