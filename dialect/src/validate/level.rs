//! The limits of level 8K. Level `none` sets none.

use super::OpValidator;
use crate::{DYNAMIC, Dims, Name, Op, OpKind, Traits, Type};

/// A limit's name in the specification, and its value.
#[derive(Clone, Copy)]
struct Limit(&'static str, i64);

const RANK: Limit = Limit("MAX_RANK", 6);
const SHAPE_LENGTH: Limit = Limit("MAX_SHAPE_LEN", 16);
const KERNEL: Limit = Limit("MAX_KERNEL", 8192);
const STRIDE: Limit = Limit("MAX_STRIDE", 8192);
const SCALE: Limit = Limit("MAX_SCALE", 256);
const BYTES: Limit = Limit("2^MAX_LOG2_SIZE - 1", (1 << 31) - 1);
/// The function's body counts as one.
const NESTING: Limit = Limit("MAX_NESTING", 6);
const LIST: Limit = Limit("MAX_TENSOR_LIST_SIZE", 64);

impl OpValidator<'_, '_> {
    pub(super) fn check_level(&mut self) {
        let op = self.op;
        self.check_tensor_limits();
        for (name, description, limit) in [
            (Name::Kernel, "kernel size", KERNEL),
            (Name::Pad, "padding", KERNEL),
            (Name::OutPad, "padding", KERNEL),
            (Name::Stride, "stride", STRIDE),
        ] {
            self.check_limit(description, get_parameter(op, name), limit);
        }
        match op.kind() {
            OpKind::Conv2d
            | OpKind::Conv3d
            | OpKind::DepthwiseConv2d
            | OpKind::Conv2dBlockScaled => {
                let first = usize::from(op.kind() != OpKind::DepthwiseConv2d);
                let weight = op.operand(if op.kind() == OpKind::Conv2dBlockScaled { 2 } else { 1 });
                let spans = (first..).zip(get_parameter(op, Name::Dilation));
                let spans =
                    spans.map(|(axis, dilation)| dilation.saturating_mul(weight.dim(axis).max(1)));
                self.check_limit("dilated kernel size", spans, KERNEL);
            }
            OpKind::TransposeConv2d => {
                self.check_limit("kernel size", [1, 2].map(|axis| op.operand(1).dim(axis)), KERNEL);
            }
            OpKind::Fft2d | OpKind::Rfft2d => {
                self.check_limit(
                    "transform length",
                    [1, 2].map(|axis| op.operand(0).dim(axis)),
                    KERNEL,
                );
            }
            OpKind::Resize => {
                let scale = op.operand(1).constant_ints().unwrap_or_default();
                let ratios = scale.chunks_exact(2).filter_map(|pair| pair[0].checked_div(pair[1]));
                self.check_limit("scale", ratios, SCALE);
            }
            OpKind::Concat | OpKind::ConcatShape | OpKind::Custom => self.check_list_lengths(),
            OpKind::CondIf | OpKind::WhileLoop => {
                self.check_list_lengths();
                let enclosing_count =
                    op.ancestors().take_while(|outer| outer.kind().is_tosa()).count();
                self.check_limit("nesting depth", [enclosing_count as i64 + 2], NESTING);
            }
            _ => {}
        }
    }

    fn check_limit(
        &mut self,
        description: &str,
        values: impl IntoIterator<Item = i64>,
        limit: Limit,
    ) {
        let Limit(name, max) = limit;
        if let Some(value) = values.into_iter().max().filter(|&value| value > max) {
            self.report(format_args!(
                "exceeds level 8k: a {description} of {value} is above {name} = {max}"
            ));
        }
    }

    fn check_list_lengths(&mut self) {
        let fixed = self.op.def().operands.len() - 1;
        let lengths = [self.op.operand_count() - fixed, self.op.result_count()];
        self.check_limit("list length", lengths.map(|length| length as i64), LIST);
    }

    fn check_tensor_limits(&mut self) {
        let op = self.op;
        if matches!(op.kind(), OpKind::Yield | OpKind::ApplyScale | OpKind::ConstShape) {
            return;
        }
        let declared = (op.kind() == OpKind::Variable).then(|| op.variable_type());
        let types = op.operands().chain(op.results()).map(|value| value.ty()).chain(declared);
        let draft = self.is_draft();
        let is_dynamic = |ty: &Type| match ty.shape() {
            Some(shape) => !draft && shape.contains(&DYNAMIC),
            None => ty.is_tensor(),
        };
        if let Some(ty) = types.clone().find(is_dynamic) {
            self.report(format_args!("exceeds level 8k: the shape of {ty} must be known"));
        }
        let ranked = match op.kind() {
            OpKind::Custom | OpKind::WhileLoop => 0,
            OpKind::CondIf => 1,
            _ => usize::MAX,
        };
        // A padding is twice as long as its tensor's rank, so only shape arithmetic counts lengths.
        let lengths = types.clone().filter_map(|ty| match ty {
            Type::Shape(length) if op.has_traits(Traits::SHAPE) => Some(i64::from(length)),
            _ => None,
        });
        self.check_limit("shape length", lengths, SHAPE_LENGTH);
        let ranks = types.clone().take(ranked).filter_map(|ty| Some(ty.rank()? as i64));
        self.check_limit("rank", ranks, RANK);
        self.check_limit("tensor byte count", types.filter_map(compute_byte_count), BYTES);
    }
}

/// Returns the attribute `name` of `op`, or else its constant shape operand of that name, if any.
fn get_parameter(op: Op<'_>, name: Name) -> Dims {
    if op.def().attr(name).is_some() {
        return Dims::from_slice(op.ints_attr(name));
    }
    let index = op.def().operands.iter().position(|operand_def| operand_def.name == name.as_str());
    index.and_then(|index| op.operand(index).constant_ints()).unwrap_or_default()
}

fn compute_byte_count(ty: Type) -> Option<i64> {
    let element = i64::from(ty.bit_width()?.div_ceil(8));
    Some(ty.static_shape()?.iter().fold(element, |bytes, &size| bytes.saturating_mul(size)))
}
