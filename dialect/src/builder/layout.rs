//! Data layout ops and shape ops.

use super::base::{Builder, Result, make_axis_attr};
use super::constants::get_zero_point;
use crate::ops::rules::get_shape_length;
use crate::{Attr, Name, NewOp, OpKind, Type, ValueId};

macro_rules! shape_ops {
    ($($method:ident $kind:ident($first:ident $(, $second:ident)?)),*) => {$(
        #[doc = concat!("`tosa.", stringify!($method), "`.")]
        pub fn $method(&mut self, $first: ValueId $(, $second: ValueId)?) -> Result {
            let new = NewOp::new(OpKind::$kind).operands([$first $(, $second)?]);
            Ok(self.insert(new.result(self.ty($first)))?[0])
        }
    )*};
}

impl<Mode> Builder<'_, Mode> {
    /// `tosa.reshape`. One size may be -1.
    pub fn reshape(&mut self, x: ValueId, shape: impl AsRef<[i64]>) -> Result {
        let shape = self.const_shape(shape)?;
        self.reshape_to(x, shape)
    }

    /// `tosa.reshape` to a `!tosa.shape` value.
    pub fn reshape_to(&mut self, x: ValueId, shape: ValueId) -> Result {
        self.insert_same_element_op(OpKind::Reshape, &[x, shape], [])
    }

    /// `tosa.transpose`: the result's axis `i` is the axis `perms[i]` of `x`.
    pub fn transpose(&mut self, x: ValueId, perms: impl AsRef<[i64]>) -> Result {
        self.insert_same_element_op(
            OpKind::Transpose,
            &[x],
            [(Name::Perms, Attr::i32s(perms.as_ref()))],
        )
    }

    /// `tosa.reverse`.
    pub fn reverse(&mut self, x: ValueId, axis: usize) -> Result {
        self.insert_same_element_op(OpKind::Reverse, &[x], make_axis_attr(axis))
    }

    /// `tosa.concat`.
    pub fn concat(&mut self, parts: &[ValueId], axis: usize) -> Result {
        self.insert_same_element_op(OpKind::Concat, parts, make_axis_attr(axis))
    }

    /// `tosa.slice`. A size of -1 extends to the end of the axis.
    pub fn slice(
        &mut self,
        x: ValueId,
        start: impl AsRef<[i64]>,
        size: impl AsRef<[i64]>,
    ) -> Result {
        let operands = [x, self.const_shape(start)?, self.const_shape(size)?];
        self.insert_same_element_op(OpKind::Slice, &operands, [])
    }

    /// `tosa.tile`.
    pub fn tile(&mut self, x: ValueId, multiples: impl AsRef<[i64]>) -> Result {
        let operands = [x, self.const_shape(multiples)?];
        self.insert_same_element_op(OpKind::Tile, &operands, [])
    }

    /// `tosa.pad` with zeros, before and after each axis. A quantized zero is the zero point.
    pub fn pad(&mut self, x: ValueId, padding: impl AsRef<[[i64; 2]]>) -> Result {
        let zero = get_zero_point(self.ty(x))?;
        self.pad_with(x, padding, zero)
    }

    /// `tosa.pad` with `value`, which for a quantized tensor is a storage integer.
    pub fn pad_with(&mut self, x: ValueId, padding: impl AsRef<[[i64; 2]]>, value: f64) -> Result {
        let padding = self.const_shape(padding.as_ref().as_flattened())?;
        let value = self.splat(Type::tensor(&[1], self.ty(x).element()), value)?;
        self.insert_same_element_op(OpKind::Pad, &[x, padding, value], [])
    }

    /// `tosa.gather` of the rows of NKC `values` that NW `indices` select.
    pub fn gather(&mut self, values: ValueId, indices: ValueId) -> Result {
        self.insert_same_element_op(OpKind::Gather, &[values, indices], [])
    }

    /// `tosa.scatter` of NWC `rows` into NKC `values`, at NW `indices`.
    pub fn scatter(&mut self, values: ValueId, indices: ValueId, rows: ValueId) -> Result {
        self.insert_same_element_op(OpKind::Scatter, &[values, indices, rows], [])
    }

    /// `tosa.dim`: the size of `x` along `axis`, as a shape.
    pub fn dim(&mut self, x: ValueId, axis: usize) -> Result {
        let new =
            NewOp::new(OpKind::Dim).operands([x]).attrs(make_axis_attr(axis).into_iter().collect());
        Ok(self.insert(new.result(Type::Shape(1)))?[0])
    }

    /// `tosa.concat_shape`.
    pub fn concat_shape(&mut self, parts: &[ValueId]) -> Result {
        let length: usize =
            parts.iter().map(|&part| get_shape_length(self.module.value(part))).sum();
        let new = NewOp::new(OpKind::ConcatShape).operands(parts.iter().copied());
        Ok(self.insert(new.result(Type::Shape(length as u32)))?[0])
    }

    /// `tosa.slice_shape`.
    pub fn slice_shape(&mut self, shape: ValueId, start: u16, size: u16) -> Result {
        let operands = [
            shape,
            self.constant([1], &[i32::from(start)])?,
            self.constant([1], &[i32::from(size)])?,
        ];
        Ok(self.insert(
            NewOp::new(OpKind::SliceShape).operands(operands).result(Type::Shape(size.into())),
        )?[0])
    }

    shape_ops!(
        add_shape AddShape(x, y), sub_shape SubShape(x, y), mul_shape MulShape(x, y),
        div_ceil_shape DivCeilShape(x, y), div_floor_shape DivFloorShape(x, y),
        mod_shape ModShape(x, y), max_shape MaxShape(x, y), min_shape MinShape(x, y),
        exp2_shape Exp2Shape(x), log2_ceil_shape Log2CeilShape(x), log2_floor_shape Log2FloorShape(x)
    );
}
