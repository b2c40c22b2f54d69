//! Constants, read through the view ops that rearrange them and the ops that dequantize them.

use super::layout::{Layout, coalesce_axes};
use super::ops::{MAX_LIST_LENGTH, get_spec, is_view};
use super::scale::ChannelScale;
use crate::error::Error;
use crate::storage::constant_cache::{ConstantCache, ConstantKey};
use bytemuck::Pod;
use foldhash::HashMap;
use std::cell::OnceCell;
use std::rc::Rc;
use tosa_dialect::{Block, DenseElements, Name, Op, OpKind, RoundingMode, Value, ValueId};
use tosa_passes::is_dequantization_step;
use tosa_runtime::reference::quantized::MAX_SCALE_SHIFT;
use tosa_runtime::types::{ElementType, Number, View, ViewMut};

/// The most ops that reading one constant evaluates.
const MAX_DEFERRED_OPS: usize = 32;

/// The bytes of two constants that are compared at a time.
const COMPARISON_BYTES: usize = 1 << 18;

/// A strided view of a constant's elements, which may still be hex digits in the source text.
#[derive(Clone)]
pub(crate) struct ConstantView<'m> {
    op: Op<'m>,
    data: Data<'m>,
    pub element: ElementType,
    pub layout: Layout,
}

#[derive(Clone)]
enum Data<'m> {
    Stored(&'m DenseElements),
    Deferred(Rc<DeferredResult<'m>>),
}

/// The result of an op on constants, which is computed only if it is read.
struct DeferredResult<'m> {
    operands: Vec<ConstantView<'m>>,
    /// This op, and the deferred ones that it depends on.
    op_count: usize,
    /// Set once a part is read, because the other parts usually are too.
    cache: OnceCell<Vec<u8>>,
}

impl<'m> ConstantView<'m> {
    fn new(op: Op<'m>, data: Data<'m>) -> Self {
        let value = op.result(0);
        Self { op, data, element: get_spec(value).element, layout: Layout::of_value(value) }
    }

    /// The bits of the elements, if all are equal.
    pub fn splat_bits(&self) -> Option<u64> {
        if let Data::Stored(elements) = self.data { elements.uniform_bits() } else { None }
    }

    /// Returns the op whose result this views, and its operands, unless that is a constant op.
    pub fn get_deferred_op(&self) -> Option<(Op<'m>, &[Self])> {
        if let Data::Deferred(result) = &self.data {
            Some((self.op, &result.operands))
        } else {
            None
        }
    }

    /// Returns a key that is the same for these elements in each plan of the model, if there is one.
    pub fn get_key(&self, cache: &ConstantCache) -> Option<ConstantKey> {
        let key = match &self.data {
            Data::Stored(elements) => cache.get_key(elements)?,
            Data::Deferred(result) => {
                let operands = result.operands.iter().map(|operand| operand.get_key(cache));
                ConstantKey::default().with((
                    2,
                    self.op.kind(),
                    operands.collect::<Option<Vec<_>>>()?,
                ))
            }
        };
        Some(key.with((get_spec(self.op.result(0)), &self.layout)))
    }

    /// Returns true if both view constant ops that have the same elements, in whatever shape.
    pub fn has_same_data(&self, other: &Self, cache: &mut ConstantCache) -> bool {
        let (Data::Stored(left), Data::Stored(right)) = (&self.data, &other.data) else {
            return false;
        };
        self.element == other.element
            && cache.compare_once([left, right], self.element, &|| self.compare_data(other))
    }

    fn compare_data(&self, other: &Self) -> bool {
        let [size, other_size] = [self, other].map(|view| get_spec(view.op.result(0)).bytes());
        let is_equal_at = |offset: usize| {
            let [left, right] = [self, other].map(|view| {
                let mut bytes = vec![0; COMPARISON_BYTES.min(size - offset)];
                view.read_elements(offset / view.element.size(), &mut bytes).ok().map(|()| bytes)
            });
            left.is_some() && left == right
        };
        self.op.id() == other.op.id()
            || size == other_size && (0..size).step_by(COMPARISON_BYTES).all(is_equal_at)
    }

    /// Reads the memory from the view's first element to its last, which its strides then index.
    pub fn read_extent<T: Pod>(&self) -> Result<Vec<T>, Error> {
        let mut values = bytemuck::zeroed_vec(self.layout.extent() / size_of::<T>());
        self.read_extent_into(bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    fn read_extent_into(&self, bytes: &mut [u8]) -> Result<(), Error> {
        self.read_elements(self.layout.offset / self.layout.element_size, bytes)
    }

    /// Fills `bytes` with the viewed result from its row-major `first_index` on, whatever the layout.
    pub fn read_elements(&self, first_index: usize, bytes: &mut [u8]) -> Result<(), Error> {
        let result = match &self.data {
            Data::Stored(elements) => {
                return elements
                    .read(first_index, bytes)
                    .map_err(|error| self.op.error(error).into());
            }
            Data::Deferred(result) => result,
        };
        let byte_count = get_spec(self.op.result(0)).bytes();
        if bytes.len() == byte_count {
            return evaluate_op(self.op, &result.operands, bytes);
        }
        let cached = match result.cache.get() {
            Some(cached) => cached,
            None => {
                let mut computed = vec![0; byte_count];
                evaluate_op(self.op, &result.operands, &mut computed)?;
                result.cache.get_or_init(|| computed)
            }
        };
        bytes.copy_from_slice(&cached[first_index * self.element.size()..][..bytes.len()]);
        Ok(())
    }

    /// Fills `bytes` with the elements in row-major order.
    pub fn read_into(&self, bytes: &mut [u8]) -> Result<(), Error> {
        if self.layout.is_dense() {
            return self.read_extent_into(bytes);
        }
        let (source, size) = (self.read_extent::<u8>()?, self.layout.element_size);
        let [rows] = coalesce_axes([&self.layout]);
        let mut rows = rows.expand_rank(1);
        let (row_length, stride) = rows.pop_axis();
        for (row, start) in bytes.chunks_exact_mut(row_length * size).zip(rows.list_offsets()) {
            for (index, element) in row.chunks_exact_mut(size).enumerate() {
                element.copy_from_slice(&source[start + index * stride..][..size]);
            }
        }
        Ok(())
    }

    /// Reads the elements in row-major order.
    pub fn read_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.layout.byte_count()];
        self.read_into(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads the elements in row-major order, as `i64` or `f64`.
    pub fn read_numbers<N: Number>(&self) -> Result<Vec<N>, Error> {
        let mut numbers = vec![N::default(); self.layout.element_count()];
        View { element: self.element, shape: &[numbers.len()], bytes: &self.read_bytes()? }
            .load(0, &mut numbers);
        Ok(numbers)
    }
}

/// Writes the result of `op` on `operands` to `bytes`.
fn evaluate_op(op: Op<'_>, operands: &[ConstantView<'_>], bytes: &mut [u8]) -> Result<(), Error> {
    if op.kind() == OpKind::Reshape {
        return operands[0].read_into(bytes);
    }
    let data: Vec<_> = operands.iter().map(ConstantView::read_bytes).collect::<Result<_, _>>()?;
    let views = Vec::from_iter(operands.iter().zip(&data).map(|(operand, bytes)| View {
        element: operand.element,
        shape: &operand.layout.shape,
        bytes,
    }));
    let spec = get_spec(op.result(0));
    let result = ViewMut { element: spec.element, shape: &spec.shape, bytes };
    op.kernel()?
        .run(&views, &mut [result])
        .map_err(|error| op.error(format_args!("fails: {error}")).into())
}

/// The constant values of one block: results of constant ops, and views and dequantized forms of those.
/// The default has only the results of constant ops, until [`Constants::add_views`].
#[derive(Default)]
pub(crate) struct Constants<'m> {
    views: HashMap<ValueId, ConstantView<'m>>,
}

impl<'m> Constants<'m> {
    pub fn add_views(&mut self, block: Block<'m>) {
        for op in block.ops() {
            if let Some(view) = self.apply_view(op).or_else(|| self.defer_op(op)) {
                self.views.insert(op.result(0).id(), view);
            }
        }
    }

    fn apply_view(&self, op: Op<'m>) -> Option<ConstantView<'m>> {
        let constant = is_view(op).then(|| self.get(op.operand(0)))??;
        Some(ConstantView { layout: constant.layout.apply_op(op)?, ..constant })
    }

    /// Takes the ops on weights that constant folding has kept, and that strides cannot express.
    fn defer_op(&self, op: Op<'m>) -> Option<ConstantView<'m>> {
        if !(op.kind() == OpKind::Reshape && is_view(op) || is_dequantization_step(op)) {
            return None;
        }
        let tensors = op.operands().filter(|value| value.ty().is_tensor());
        let operands: Vec<_> = tensors.map(|value| self.get(value)).collect::<Option<_>>()?;
        let count_ops = |operand: &ConstantView<'_>| match &operand.data {
            Data::Stored(_) => 0,
            Data::Deferred(result) => result.op_count,
        };
        let op_count = 1 + operands.iter().map(count_ops).sum::<usize>();
        let result = DeferredResult { operands, op_count, cache: OnceCell::new() };
        (op_count <= MAX_DEFERRED_OPS)
            .then(|| ConstantView::new(op, Data::Deferred(Rc::new(result))))
    }

    /// Returns true if `value` is the result of a view op, or of a deferred op, on constants.
    pub fn is_view(&self, value: Value<'m>) -> bool {
        self.views.contains_key(&value.id())
    }

    pub fn contains(&self, value: Value<'m>) -> bool {
        value.constant().is_some() || self.is_view(value)
    }

    pub fn get(&self, value: Value<'m>) -> Option<ConstantView<'m>> {
        let Some(elements) = value.constant() else { return self.views.get(&value.id()).cloned() };
        Some(ConstantView::new(value.producer()?, Data::Stored(elements)))
    }

    /// Returns the number that all elements of `value` equal.
    pub fn get_splat<N: Number>(&self, value: Value<'m>) -> Option<N> {
        let constant = self.get(value)?;
        let bytes = &constant.splat_bits()?.to_le_bytes();
        Some(View { element: constant.element, shape: &[], bytes }.get(0))
    }

    pub fn is_splat(&self, value: Value<'m>) -> bool {
        self.get_splat::<i64>(value).is_some()
    }

    /// Reads a constant of up to [`MAX_LIST_LENGTH`] elements. An unreadable one gives `None`: its
    /// user then gets a reference kernel, whose lowering reports the error.
    pub fn read_numbers<N: Number>(&self, value: Value<'m>) -> Option<Vec<N>> {
        let constant = self.get(value)?;
        (constant.layout.element_count() <= MAX_LIST_LENGTH)
            .then(|| constant.read_numbers().ok())?
    }

    /// Reads the scales of a `rescale`, if they are constant and in the specification's range.
    pub fn read_scales(&self, rescale: Op<'m>) -> Option<Vec<ChannelScale>> {
        let multipliers = self.read_numbers::<i64>(rescale.operand(1))?;
        let shifts = self.read_numbers::<i64>(rescale.operand(2))?;
        let double_round = rescale.rounding_mode() == RoundingMode::Double;
        let make_scale = |(&multiplier, &shift): (&i64, &i64)| {
            let (multiplier, shift) = self.legalize_scale(rescale, multiplier, shift);
            let multiplier = i32::try_from(multiplier).ok()?;
            let scale = ChannelScale { multiplier, shift: shift as i32, double_round };
            (multiplier >= 0 && (2..=MAX_SCALE_SHIFT).contains(&shift)).then_some(scale)
        };
        (multipliers.len() == shifts.len())
            .then(|| multipliers.iter().zip(&shifts).map(make_scale).collect())?
    }

    /// Replaces a `shift` above the specification's maximum with a multiplier of zero, if every input of
    /// the `rescale` rounds to zero. Any other such shift is left to the reference kernel.
    fn legalize_scale(&self, rescale: Op<'m>, multiplier: i64, shift: i64) -> (i64, i64) {
        if shift <= MAX_SCALE_SHIFT {
            return (multiplier, shift);
        }
        let element = get_spec(rescale.operand(0)).element;
        let is_centered = !element.is_unsigned()
            && !rescale.bool_attr(Name::InputUnsigned)
            && self.get_splat::<i64>(rescale.operand(3)) == Some(0);
        let magnitude_bits = element.bits() - u32::from(is_centered);
        // Double rounding adds up to 2^30 to the product.
        let max_product = (u128::from(multiplier.unsigned_abs()) << magnitude_bits) + (1 << 30);
        let is_zero = max_product >> (shift - 1).min(127) == 0;
        if is_zero { (0, MAX_SCALE_SHIFT) } else { (multiplier, shift) }
    }
}
