//! Ops that move elements, and reductions. Their operands may have dynamic sizes.

use tosa_dialect::{Attr, DYNAMIC, Name, OpKind, Type};

use super::size::get_dims;
use super::{Graph, Node, Size, multiply_sizes};

/// The maximum number of operands of `tosa.concat` at level 8K.
const MAX_CONCAT_OPERANDS: usize = 64;

const ONE: Size<'_> = Size::Static(1);

fn create_axis_attr(axis: usize) -> [(Name, Attr); 1] {
    [(Name::Axis, Attr::i32(axis as i32))]
}

/// Returns `sizes` with `replacement` in place of the size at `axis`.
fn replace_size<'g>(sizes: &[Size<'g>], axis: usize, replacement: &[Size<'g>]) -> Vec<Size<'g>> {
    let (before, rest) = sizes.split_at(axis.min(sizes.len()));
    [before, replacement, rest.get(1..).unwrap_or_default()].concat()
}

impl Graph {
    pub fn concat<'g>(&'g self, parts: &[Node<'g>], axis: usize) -> Node<'g> {
        match parts {
            [part] => *part,
            _ if parts.len() > MAX_CONCAT_OPERANDS => {
                let groups = parts.chunks(MAX_CONCAT_OPERANDS);
                self.concat(&Vec::from_iter(groups.map(|group| self.concat(group, axis))), axis)
            }
            _ => {
                let element = parts.first().map_or(Type::F32, |part| part.element());
                self.apply(OpKind::Concat, parts, &create_axis_attr(axis), Type::unranked(element))
            }
        }
    }
}

impl<'g> Node<'g> {
    /// Applies an op whose other operands are `others`, and whose result has these `sizes`.
    fn apply_sized(self, kind: OpKind, others: &[Self], sizes: &[Size<'g>]) -> Self {
        if let Some(size) = sizes.iter().filter_map(|size| size.get_static()).find(|&size| size < 1)
        {
            self.graph.fail(format_args!("a tensor has the size {size}, but must not be empty"));
        }
        let ty = Type::tensor(&get_dims(sizes), self.element());
        self.graph.apply(kind, &[&[self], others].concat(), &[], ty)
    }

    pub fn reshape(self, sizes: &[Size<'g>]) -> Self {
        let dims = get_dims(sizes);
        let is_inferable = dims.iter().filter(|&&size| size == DYNAMIC).count() <= 1;
        if is_inferable && dims == self.shape() {
            return self;
        }
        let shape = match is_inferable {
            true => self.graph.create_const_shape(&dims),
            false => self.graph.create_shape(sizes),
        };
        let reshaped = {
            let module = self.graph.module.borrow();
            module.value(self.id).produced_by(OpKind::Reshape).map(|op| op.operand(0).id())
        };
        match reshaped.map(|id| self.graph.get_node(id)) {
            Some(source) if is_inferable && dims == source.shape() => source,
            source => source.unwrap_or(self).apply_sized(OpKind::Reshape, &[shape], sizes),
        }
    }

    pub fn reshape_static(self, shape: &[i64]) -> Self {
        self.reshape(&Vec::from_iter(shape.iter().map(|&size| Size::Static(size))))
    }

    /// Replaces `axis` by axes of these `sizes`.
    pub fn reshape_axis(self, axis: usize, sizes: &[Size<'g>]) -> Self {
        self.reshape(&replace_size(&self.get_sizes(), axis, sizes))
    }

    /// Inserts an axis of size 1 before `axis`.
    pub fn insert_axis(self, axis: usize) -> Self {
        let mut sizes = self.get_sizes();
        sizes.insert(axis.min(sizes.len()), ONE);
        self.reshape(&sizes)
    }

    /// Prepends axes of size 1, up to `rank`.
    pub fn expand_rank(self, rank: usize) -> Self {
        match rank.saturating_sub(self.rank()) {
            0 => self,
            count => self.reshape(&[vec![ONE; count], self.get_sizes()].concat()),
        }
    }

    /// Reshapes to rank 3, with `axis` in the middle.
    fn isolate_axis(self, axis: usize) -> Self {
        let sizes = self.get_sizes();
        let [before, after] = [sizes.get(..axis), sizes.get(axis + 1..)]
            .map(|sizes| multiply_sizes(sizes.unwrap_or_default()));
        self.reshape(&[before, self.get_size(axis), after])
    }

    pub fn transpose(self, permutation: &[i64]) -> Self {
        match permutation.iter().copied().eq(0..self.rank() as i64) {
            true => self,
            false => self.apply(OpKind::Transpose, &[], &[(Name::Perms, Attr::i32s(permutation))]),
        }
    }

    /// Applies an op that has an `axis` attribute, such as a reduction.
    pub fn apply_along(self, kind: OpKind, axis: usize) -> Self {
        self.apply(kind, &[], &create_axis_attr(axis))
    }

    /// `tosa.argmax`, with indices of the type `element`.
    pub fn find_argmax(self, axis: usize, element: Type) -> Self {
        self.apply_as(OpKind::ArgMax, &[], &create_axis_attr(axis), element)
    }

    pub fn slice(self, axis: usize, start: Size<'g>, length: Size<'g>) -> Self {
        let size = self.get_size(axis).get_static();
        if start.get_static() == Some(0) && size.is_some() && length.get_static() == size {
            return self;
        }
        let starts = replace_size(&vec![Size::Static(0); self.rank()], axis, &[start]);
        // -1 selects all of a dynamic axis.
        let whole = Vec::from_iter(self.shape().iter().map(|&size| Size::Static(size)));
        let lengths = replace_size(&whole, axis, &[length]);
        let others = [self.graph.create_shape(&starts), self.graph.create_shape(&lengths)];
        self.apply_sized(OpKind::Slice, &others, &replace_size(&self.get_sizes(), axis, &[length]))
    }

    /// Pads the axes from `first_axis` on with `value`, by two of `padding` for each.
    pub fn pad(self, first_axis: usize, padding: &[Size<'g>], value: Self) -> Self {
        if padding.iter().all(|size| size.get_static() == Some(0)) {
            return self;
        }
        // `mlir-opt` 22 rejects a padding that is not constant.
        padding.iter().for_each(|&size| _ = self.graph.require_static(size));
        let mut all_padding = [&vec![Size::Static(0); 2 * first_axis], padding].concat();
        all_padding.resize(all_padding.len().max(2 * self.rank()), Size::Static(0));
        let mut sizes = self.get_sizes();
        for (size, sides) in sizes.iter_mut().zip(all_padding.chunks_exact(2)) {
            *size = *size + sides[0] + sides[1];
        }
        let others = [self.graph.create_shape(&all_padding), value.reshape_static(&[1])];
        self.apply_sized(OpKind::Pad, &others, &sizes)
    }

    pub fn tile(self, multiples: &[Size<'g>]) -> Self {
        if multiples.iter().all(|multiple| multiple.get_static() == Some(1)) {
            return self;
        }
        let mut sizes = self.get_sizes();
        sizes.iter_mut().zip(multiples).for_each(|(size, &multiple)| *size = *size * multiple);
        self.apply_sized(OpKind::Tile, &[self.graph.create_shape(multiples)], &sizes)
    }

    /// Repeats the axes of size 1 to have these `sizes`.
    pub fn broadcast(self, sizes: &[Size<'g>]) -> Self {
        let source = self.expand_rank(sizes.len());
        let get_multiple = |(&own, &size)| if own == 1 { size } else { ONE };
        source.tile(&Vec::from_iter(source.shape().iter().zip(sizes).map(get_multiple)))
    }

    /// `tosa.gather` from this NKC tensor, at NW `indices`.
    pub fn gather(self, indices: Self) -> Self {
        // TOSA gathers no booleans.
        let values = if self.element() == Type::I1 { self.cast(Type::I8) } else { self };
        values.apply(OpKind::Gather, &[indices.cast(Type::I32)], &[]).cast(self.element())
    }

    /// Repeats `indices` for each of the matrices of this tensor of rank 3.
    fn repeat_indices(self, indices: Self) -> Self {
        let count = multiply_sizes(&indices.get_sizes());
        indices.cast(Type::I32).reshape(&[ONE, count]).tile(&[self.get_size(0), ONE])
    }

    /// Replaces `axis` by the axes of `indices`, which select along it.
    pub fn take(self, axis: usize, indices: Self) -> Self {
        let values = self.isolate_axis(axis);
        let sizes = replace_size(&self.get_sizes(), axis, &indices.get_sizes());
        values.gather(values.repeat_indices(indices)).reshape(&sizes)
    }

    /// Overwrites the distinct `indices` along `axis` with `update`.
    pub fn put(self, axis: usize, indices: Self, update: Self) -> Self {
        let element = if self.element() == Type::I1 { Type::I8 } else { self.element() };
        let values = self.cast(element).isolate_axis(axis);
        let others = [values.repeat_indices(indices), update.cast(element).isolate_axis(axis)];
        values.apply(OpKind::Scatter, &others, &[]).reshape(&self.get_sizes()).cast(self.element())
    }
}
