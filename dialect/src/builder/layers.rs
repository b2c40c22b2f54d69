//! Convolutions, pooling, matmul, resize, reductions and FFTs.

use super::base::{Builder, Result, make_axis_attr};
use crate::{Attr, Name, NewOp, OpKind, ResizeMode, Type, ValueId};

/// The parameters of a convolution with `N` spatial axes. The default has no padding, and a stride
/// and dilation of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conv<const N: usize = 2> {
    /// The padding before and after the input.
    pub pad: [[i64; 2]; N],
    /// The stride along each axis.
    pub stride: [i64; N],
    /// The dilation along each axis.
    pub dilation: [i64; N],
}

impl<const N: usize> Default for Conv<N> {
    fn default() -> Self {
        Self { pad: [[0; 2]; N], stride: [1; N], dilation: [1; N] }
    }
}

impl<const N: usize> Conv<N> {
    fn to_attrs(self) -> Vec<(Name, Attr)> {
        vec![
            (Name::Pad, Attr::i64s(self.pad.as_flattened())),
            (Name::Stride, Attr::i64s(&self.stride)),
            (Name::Dilation, Attr::i64s(&self.dilation)),
        ]
    }
}

/// The parameters of a pooling op, for the height and the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool {
    /// The window size.
    pub kernel: [i64; 2],
    /// The stride along each axis.
    pub stride: [i64; 2],
    /// The padding before and after the input.
    pub pad: [[i64; 2]; 2],
}

impl Pool {
    /// Returns parameters with a stride equal to `kernel` and no padding.
    pub fn non_overlapping(kernel: [i64; 2]) -> Self {
        Self { kernel, stride: kernel, pad: [[0; 2]; 2] }
    }

    fn to_attrs(self) -> Vec<(Name, Attr)> {
        vec![
            (Name::Kernel, Attr::i64s(&self.kernel)),
            (Name::Stride, Attr::i64s(&self.stride)),
            (Name::Pad, Attr::i64s(self.pad.as_flattened())),
        ]
    }
}

/// Returns the widest accumulator type that TOSA allows for `element`.
fn get_accumulator_type(element: Type) -> Type {
    match element.storage() {
        Type::Int(int) if int.width == 16 => Type::I48,
        Type::Int(_) => Type::I32,
        Type::F8E4M3 | Type::F8E5M2 => Type::F16,
        _ => Type::F32,
    }
}

/// Returns the result element type of a convolution: `element` for floats of at least 16 bits,
/// otherwise the accumulator type.
fn get_result_element_type(element: Type) -> Type {
    let is_preserved = element.is_float() && element.bit_width() >= Some(16);
    if is_preserved { element } else { get_accumulator_type(element) }
}

macro_rules! reductions {
    ($($method:ident $kind:ident),*) => {$(
        #[doc = concat!("`tosa.", stringify!($method), "`. The reduced axis is kept, with size 1.")]
        pub fn $method(&mut self, x: ValueId, axis: usize) -> Result {
            self.insert_same_element_op(OpKind::$kind, &[x], make_axis_attr(axis))
        }
    )*};
}

impl<Mode> Builder<'_, Mode> {
    /// `tosa.conv2d` of NHWC images with OHWI weights. An integer result has the accumulator type.
    pub fn conv2d(&mut self, x: ValueId, weight: ValueId, bias: ValueId, conv: Conv) -> Result {
        self.insert_convolution(OpKind::Conv2d, [x, weight, bias], conv.to_attrs())
    }

    /// `tosa.conv3d` of NDHWC volumes with ODHWI weights.
    pub fn conv3d(&mut self, x: ValueId, weight: ValueId, bias: ValueId, conv: Conv<3>) -> Result {
        self.insert_convolution(OpKind::Conv3d, [x, weight, bias], conv.to_attrs())
    }

    /// `tosa.depthwise_conv2d` of NHWC images with HWCM weights.
    pub fn depthwise_conv2d(
        &mut self,
        x: ValueId,
        weight: ValueId,
        bias: ValueId,
        conv: Conv,
    ) -> Result {
        self.insert_convolution(OpKind::DepthwiseConv2d, [x, weight, bias], conv.to_attrs())
    }

    /// `tosa.transpose_conv2d` of NHWC images with OHWI weights.
    pub fn transpose_conv2d(
        &mut self,
        x: ValueId,
        weight: ValueId,
        bias: ValueId,
        out_pad: [[i64; 2]; 2],
        stride: [i64; 2],
    ) -> Result {
        let attrs = vec![
            (Name::OutPad, Attr::i64s(out_pad.as_flattened())),
            (Name::Stride, Attr::i64s(&stride)),
        ];
        self.insert_convolution(OpKind::TransposeConv2d, [x, weight, bias], attrs)
    }

    fn insert_convolution(
        &mut self,
        kind: OpKind,
        [x, weight, bias]: [ValueId; 3],
        mut attrs: Vec<(Name, Attr)>,
    ) -> Result {
        let element = self.ty(x).element();
        let operands =
            [x, weight, bias, self.insert_zero_point_of(x)?, self.insert_zero_point_of(weight)?];
        attrs.push((Name::AccType, get_accumulator_type(element).into()));
        self.insert_tensor_op(kind, &operands, attrs, get_result_element_type(element))
    }

    /// `tosa.matmul` of two batches of matrices. For integers and `bf16`, the result has the
    /// accumulator type.
    pub fn matmul(&mut self, a: ValueId, b: ValueId) -> Result {
        let element = self.ty(a).element();
        let element =
            if element == Type::BF16 { Type::F32 } else { get_result_element_type(element) };
        let operands = [a, b, self.insert_zero_point_of(a)?, self.insert_zero_point_of(b)?];
        self.insert_tensor_op(OpKind::MatMul, &operands, [], element)
    }

    /// `tosa.avg_pool2d` of NHWC images.
    pub fn avg_pool2d(&mut self, x: ValueId, pool: Pool) -> Result {
        let (element, zero, mut attrs) =
            (self.ty(x).storage(), self.insert_zero_point_of(x)?, pool.to_attrs());
        let sum = if element.is_int() { Type::I32 } else { get_accumulator_type(element) };
        attrs.push((Name::AccType, sum.into()));
        self.insert_same_element_op(OpKind::AvgPool2d, &[x, zero, zero], attrs)
    }

    /// `tosa.max_pool2d` of NHWC images.
    pub fn max_pool2d(&mut self, x: ValueId, pool: Pool) -> Result {
        self.insert_same_element_op(OpKind::MaxPool2d, &[x], pool.to_attrs())
    }

    /// `tosa.resize` of NHWC images. `scale` is a numerator and a denominator for the height, and
    /// then for the width. Bilinear sampling of integers produces the accumulator type.
    pub fn resize(
        &mut self,
        x: ValueId,
        scale: [i64; 4],
        offset: [i64; 2],
        border: [i64; 2],
        mode: ResizeMode,
    ) -> Result {
        let operands =
            [x, self.const_shape(scale)?, self.const_shape(offset)?, self.const_shape(border)?];
        let element = self.ty(x).element();
        let element =
            if mode == ResizeMode::Bilinear { get_result_element_type(element) } else { element };
        self.insert_tensor_op(OpKind::Resize, &operands, [(Name::Mode, mode.into())], element)
    }

    reductions!(
        reduce_all ReduceAll, reduce_any ReduceAny, reduce_max ReduceMax, reduce_min ReduceMin,
        reduce_product ReduceProduct, reduce_sum ReduceSum
    );

    /// `tosa.argmax`, as `i32`. The axis is dropped.
    pub fn argmax(&mut self, x: ValueId, axis: usize) -> Result {
        self.insert_tensor_op(OpKind::ArgMax, &[x], make_axis_attr(axis), Type::I32)
    }

    /// `tosa.fft2d`: the real and the imaginary part.
    pub fn fft2d(
        &mut self,
        real: ValueId,
        imaginary: ValueId,
        inverse: bool,
    ) -> Result<[ValueId; 2]> {
        self.insert_fft(
            NewOp::new(OpKind::Fft2d).operands([real, imaginary]).attr(Name::Inverse, inverse),
        )
    }

    /// `tosa.rfft2d`: the real and the imaginary part.
    pub fn rfft2d(&mut self, x: ValueId) -> Result<[ValueId; 2]> {
        self.insert_fft(NewOp::new(OpKind::Rfft2d).operands([x]))
    }

    fn insert_fft(&mut self, new: NewOp) -> Result<[ValueId; 2]> {
        let part = Type::unranked(self.ty(new.operands[0]).element());
        self.insert(new.results([part; 2])).map(|parts| [parts[0], parts[1]])
    }
}
