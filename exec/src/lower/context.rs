//! The state of lowering: where each TOSA value is.

use super::copy::{emit_relayout, make_contiguous};
use crate::analysis::layout::Layout;
use crate::analysis::ops::{get_spec, to_sizes};
use crate::analysis::padding::Padding;
use crate::checks::Checks;
use crate::fusion::scope::Scope;
use crate::fusion::window::ComputeType;
use crate::lir::builder::Builder;
use crate::lir::view::{BufferId, Int8Encoding, View};
use crate::pack::matrix::PackedMatrix;
use crate::pack::panels::PackedWeights;
use crate::spec::TensorSpec;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use std::ops::Range;
use tosa_dialect::{Block, Name, Op, OpId, OpKind, SymbolTable, Traits, Use, Value, ValueId};

/// The most values after a reshape, and users of each, that are examined for its layout.
const MAX_EXAMINED_VALUES: usize = 8;
const MAX_EXAMINED_USERS: usize = 4;

/// Identifies computed weights in one packed form.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct PackingKey {
    pub weights: ValueId,
    pub kind: OpKind,
    pub compute_type: ComputeType,
    pub zero_point: i32,
    pub kernel_ranges: Vec<Range<usize>>,
}

/// What is valid only inside one block, whose steps may not run.
#[derive(Default)]
pub(super) struct BlockState<'m> {
    /// The padding that the first op of each window group needs around its input.
    pub input_paddings: HashMap<OpId, Padding>,
    /// For an op that pads or concatenates, the larger tensor into which its operands are being written.
    pub enclosing_views: HashMap<OpId, View>,
    /// The operands of reshapes that need a copy, which waits until a step reads the result.
    pub deferred_reshapes: HashMap<ValueId, Value<'m>>,
    pub packed_weights: HashMap<PackingKey, PackedWeights>,
    /// The constant weights of each kind of product.
    pub packed_matrices: HashMap<(ValueId, OpKind), PackedMatrix>,
    /// The constant tables of gathers. `None` is for one that needs no packing.
    pub packed_tables: HashMap<ValueId, Option<PackedMatrix>>,
    views: HashMap<ValueId, View>,
}

pub(super) struct Context<'m> {
    pub builder: Builder<'m>,
    pub scope: Scope<'m>,
    pub block: BlockState<'m>,
    /// Whether ops are fused and get optimized kernels.
    pub optimizes: bool,
    pub checks: &'m Checks,
    pub symbols: SymbolTable,
    pub variables: HashMap<OpId, (BufferId, TensorSpec)>,
    /// The values whose memory an update of rows can take over.
    pub states: HashSet<ValueId>,
    pub user_kernels: IndexSet<String>,
    /// The first view of each value, which is the one that a step computes.
    pub first_views: HashMap<ValueId, View>,
    /// The buffer that holds exactly each value in row-major order, by the value's index.
    bindings: Vec<Option<BufferId>>,
}

impl<'m> Context<'m> {
    pub fn new(
        builder: Builder<'m>,
        function: Op<'m>,
        optimizes: bool,
        checks: &'m Checks,
    ) -> Self {
        let module = function.module();
        Self {
            builder,
            scope: Scope::new(function.body(0)),
            block: BlockState::default(),
            optimizes,
            checks,
            symbols: SymbolTable::new(module),
            variables: HashMap::default(),
            states: HashSet::default(),
            user_kernels: IndexSet::new(),
            first_views: HashMap::default(),
            bindings: vec![None; module.value_bound()],
        }
    }

    /// Calls `lower` with a fresh state for `block`.
    pub fn with_block<R>(&mut self, block: Block<'m>, lower: impl FnOnce(&mut Self) -> R) -> R {
        let scope = Scope::new(block);
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.block));
        let result = lower(self);
        (self.scope, self.block) = outer;
        result
    }

    /// States that `buffer` holds exactly `value`, in row-major order. Values may share a buffer.
    pub fn bind_buffer(&mut self, value: Value<'m>, buffer: BufferId) -> View {
        let view = View::new(buffer, Layout::of_value(value));
        self.bindings[value.id().index()] = Some(buffer);
        self.first_views.entry(value.id()).or_insert_with(|| view.clone());
        view
    }

    /// Binds `value` to a new buffer.
    pub fn allocate_value(&mut self, value: Value<'m>) -> View {
        let buffer = self.builder.allocate(Layout::of_value(value), Int8Encoding::Signed).buffer;
        self.bind_buffer(value, buffer)
    }

    /// States that `value` is in `view`.
    pub fn define_view(&mut self, value: Value<'m>, view: View) {
        self.first_views.entry(value.id()).or_insert_with(|| view.clone());
        let fills_buffer = self.builder.buffer(view.buffer).byte_count == get_spec(value).bytes();
        if fills_buffer && view.encoding == Int8Encoding::Signed && view.layout.is_dense() {
            self.bind_buffer(value, view.buffer);
        }
        self.block.views.insert(value.id(), view);
    }

    /// Returns a view of `value`. This stores a constant, or performs a deferred reshape, if need be.
    pub fn materialize(&mut self, value: Value<'m>) -> View {
        if let Some(view) = self.block.views.get(&value.id()) {
            return view.clone();
        }
        if let Some(&source) = self.block.deferred_reshapes.get(&value.id()) {
            let input = self.materialize(source);
            let preferred = self.find_image_layout(value);
            let layouts =
                preferred.and_then(|layout| Some((layout.reshape(&input.layout.shape)?, layout)));
            let (copy_layout, layout) =
                layouts.unwrap_or_else(|| (Layout::of_value(source), Layout::of_value(value)));
            let view =
                emit_relayout(&mut self.builder, source, &input, copy_layout).with_layout(layout);
            self.define_view(value, view.clone());
            return view;
        }
        if let Some(buffer) = self.bindings[value.id().index()] {
            return View::new(buffer, Layout::of_value(value));
        }
        let constant = self.scope.constants.get(value).expect("a value is defined before its use");
        let view = self.builder.store_elements(&constant, Layout::of_value(value));
        self.bind_buffer(value, view.buffer)
    }

    /// Returns the layout in which a window op reads `value` through a transpose, and possibly slices and elementwise
    /// ops before that. A channel shuffle or a pixel shuffle between convolutions is then one copy.
    pub fn find_image_layout(&self, value: Value<'m>) -> Option<Layout> {
        let find_transpose = |value: Value<'m>| {
            let is_window_input = |usage: Use<'m>| {
                usage.operand == 0 && self.block.input_paddings.contains_key(&usage.op.id())
            };
            let user = value.uses().next()?.op;
            let is_match = user.kind() == OpKind::Transpose
                && user.result(0).uses().next().is_some_and(is_window_input);
            is_match.then_some(user)
        };
        let mut reached = vec![value];
        let transpose = (0..MAX_EXAMINED_VALUES).find_map(|index| {
            let current = *reached.get(index)?;
            let keeps_order = |op: &Op<'m>| {
                op.kind() == OpKind::Slice
                    || op.has_traits(Traits::ELEMENTWISE) && op.result(0).shape() == current.shape()
            };
            let users = current.users().take(MAX_EXAMINED_USERS).filter(keeps_order);
            reached.extend(users.map(|op| op.result(0)));
            find_transpose(current)
        })?;
        let (spec, order) = (get_spec(value), to_sizes(transpose.ints_attr(Name::Perms)));
        Some(Layout::with_order(&spec.shape, spec.element.size(), &order))
    }

    /// Returns a view of the elements of `value` in their order, possibly with another shape.
    pub fn materialize_in_any_shape(&mut self, value: Value<'m>) -> View {
        self.materialize(self.block.deferred_reshapes.get(&value.id()).copied().unwrap_or(value))
    }

    /// Returns a row-major view of `value` that fills its buffer, as reference kernels and regions need it.
    pub fn materialize_dense(&mut self, value: Value<'m>) -> View {
        if self.bindings[value.id().index()].is_none() {
            let view = self.materialize(value);
            if self.bindings[value.id().index()].is_none() {
                let copy = make_contiguous(&mut self.builder, value, &view, Int8Encoding::Signed);
                self.bind_buffer(value, copy.buffer);
            }
        }
        let buffer = self.bindings[value.id().index()].expect("the value was just bound");
        View::new(buffer, Layout::of_value(value))
    }

    /// Returns true if `value` is known only to this block, and so not to the blocks nested in it.
    pub fn is_local_view(&self, value: Value<'m>) -> bool {
        self.block.views.contains_key(&value.id())
            || self.block.deferred_reshapes.contains_key(&value.id())
            || self.scope.constants.is_view(value)
    }
}
