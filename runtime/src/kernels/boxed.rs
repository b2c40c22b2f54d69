//! The instantiations of the generic kernels that a direct run uses.
//!
//! Generic code is compiled by the crate that instantiates it. These non-generic implementations keep
//! that work in this crate, so that the planner can be built at a lower optimization level.

extern crate alloc;

use crate::kernels::conv::compressed::CompressedIgemm;
use crate::kernels::conv::depth_first::{DepthFirstFusion, RowRangeKernel};
use crate::kernels::conv::dwconv::DwconvStride1;
use crate::kernels::conv::gemv::Gemv;
use crate::kernels::conv::igemm::Igemm;
use crate::kernels::conv::sparse::SparseInputIgemm;
use crate::kernels::conv::winograd::{TapGroup, Winograd1d};
use crate::kernels::elementwise::fused::{FUSED_RANK, FusedElementwise};
use crate::kernels::elementwise::instruction::Operand;
use crate::microkernel::*;
use crate::step::{Kernel, StridedRef};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// A kernel of any type.
pub type BoxedKernel = Box<dyn Kernel + Send + Sync>;

/// A kernel of any type that can be a stage of a depth-first fusion.
pub type BoxedRowRangeKernel = Box<dyn RowRangeKernel + Send + Sync>;

/// A generic kernel that this crate has compiled.
pub trait IntoBoxed<B> {
    /// Erases the kernel's type.
    fn into_boxed(self) -> B;
}

macro_rules! instantiate {
    ($boxed:ty: $($kernel:ty),+ $(,)?) => {$(
        impl IntoBoxed<$boxed> for $kernel {
            #[inline(never)]
            fn into_boxed(self) -> $boxed {
                Box::new(self)
            }
        }
    )+};
}

instantiate! {
    BoxedKernel:
    CompressedIgemm<Vec<KSegment>>,
    DepthFirstFusion<BoxedRowRangeKernel, BoxedRowRangeKernel>,
    FusedElementwise<Vec<StridedRef<FUSED_RANK>>, Vec<Operand>>,
    Gemv<F32Gemm, Activation>,
    Gemv<U8S8Gemm, Requantize>,
    Gemv<U8S8Gemm, NoEpilogue>,
    Winograd1d<Vec<TapGroup>>,
}

instantiate! {
    BoxedRowRangeKernel:
    DwconvStride1<F32Dwconv3>,
    DwconvStride1<F32Dwconv5>,
    DwconvStride1<F32Dwconv7>,
    DwconvStride1<F32GroupedConv3>,
    DwconvStride1<U8S8Dwconv3x3>,
    SparseInputIgemm<Vec<KSegment>>,
}

macro_rules! instantiate_igemm {
    ($($epilogue:ty: $($microkernel:ty),+;)+) => {$(
        instantiate! { BoxedRowRangeKernel: $(Igemm<$microkernel, $epilogue, Vec<KSegment>>),+ }
    )+};
}

instantiate_igemm! {
    Activation: F32Gemm, F32GemmKr2, F32GemmKr16, F32Dwconv;
    Requantize: U8S8Gemm, U8S8PairGemm, U8S8MatrixGemm, U8S16Dwconv, U8S8Dwconv;
    Requantize: U8S8GemmKr2, U8S8GemmKr8;
    NoEpilogue: U8S8Gemm, U8S8GemmKr2, U8S8Dwconv, S16Gemm, S32Gemm, S32Dwconv;
    NoEpilogue: F32MaxPool, F32MaxPoolIgnoreNan, S16MaxPool, U8MaxPool;
}
