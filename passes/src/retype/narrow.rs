//! `--tosa-narrow-i64-to-i32` and `--tosa-narrow-f64-to-f32`.

use foldhash::HashMap;
use tosa_dialect::{
    Attr, Attrs, DenseElements, Diagnostic, FloatType, Module, Op, OpId, OpKind, Traits, Type,
    Value, ValueId,
};

use super::{iter_defined_values, retype_attrs, retype_signature, retype_values};
use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult};
use crate::rewrite::Rewriter;

const OPTIONS: &[OptionDef] = &[
    OptionDef::new(
        "aggressive-rewrite",
        OptionKind::Flag,
        "Narrow every op, even if values are lost",
    ),
    OptionDef::new(
        "convert-function-boundaries",
        OptionKind::Flag,
        "Narrow arguments and results too, instead of casts",
    ),
];

pub(crate) static INT_PASS: PassDef = PassDef {
    flag: "tosa-narrow-i64-to-i32",
    display_name: "TosaNarrowI64ToI32Pass",
    summary: "Compute in i32 instead of i64",
    anchor: Anchor::Function,
    options: OPTIONS,
    run: |module, function, options| Narrowing::new(WideType::I64, options).run(module, function),
};

pub(crate) static FLOAT_PASS: PassDef = PassDef {
    flag: "tosa-narrow-f64-to-f32",
    display_name: "TosaNarrowF64ToF32Pass",
    summary: "Compute in f32 instead of f64",
    anchor: Anchor::Function,
    options: OPTIONS,
    run: |module, function, options| Narrowing::new(WideType::F64, options).run(module, function),
};

/// The type that a [`Narrowing`] removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideType {
    /// `i64` becomes `i32`.
    I64,
    /// `f64` becomes `f32`.
    F64,
}

/// Replaces a 64-bit element type by its 32-bit form.
#[derive(Clone, Copy, Debug)]
pub struct Narrowing {
    /// The type to remove.
    pub wide: WideType,
    /// Whether to narrow arithmetic, and constants that do not fit. Integers then saturate.
    pub aggressive: bool,
    /// Whether arguments, results and calls are narrowed too. If not, casts are inserted for them.
    pub convert_boundaries: bool,
}

impl Narrowing {
    fn new(wide: WideType, options: &PassOptions) -> Self {
        let aggressive = options.flag("aggressive-rewrite");
        Self { wide, aggressive, convert_boundaries: options.flag("convert-function-boundaries") }
    }

    /// Narrows `function`, or reports each op that might lose values and changes nothing.
    pub fn run(self, module: &mut Module, function: OpId) -> PassResult {
        let ops: Vec<_> = module.op(function).walk().map(Op::id).collect();
        let (mut narrowed, mut errors) = (Vec::new(), Vec::new());
        for op in ops.iter().map(|&op| module.op(op)).filter(|&op| self.is_narrowed(op)) {
            match self.check(op).and_then(|()| self.narrow_attrs(op)) {
                Ok(attrs) => narrowed.push((op.id(), attrs)),
                Err(error) => errors.push(error),
            }
        }
        if !errors.is_empty() {
            return Err(errors.into());
        }

        // Each wide operand, with the type that its user requires after narrowing.
        let mut required_types = Vec::new();
        for op in ops.iter().map(|&op| module.op(op)) {
            for (index, operand) in op.operands().enumerate().filter(|(_, v)| self.is_wide(*v)) {
                let ty =
                    if self.is_narrowed(op) { self.narrow(operand.ty()) } else { operand.ty() };
                required_types.push((op.id(), index, operand.id(), ty));
            }
        }
        for (op, attrs) in narrowed {
            module.set_attrs(op, attrs);
            retype_values(module, op, |ty| self.narrow(ty));
        }
        if self.convert_boundaries {
            retype_signature(module, function, |ty| self.narrow(ty));
        }
        let mut casts: HashMap<ValueId, ValueId> = HashMap::default();
        for (op, index, value, ty) in required_types {
            if module.value(value).ty() != ty {
                let cast = || Rewriter::after(module, value).cast(value, ty.element());
                let cast = *casts.entry(value).or_insert_with(cast);
                module.set_operand(op, index, cast);
            }
        }
        Ok(())
    }

    fn narrow(self, ty: Type) -> Type {
        match (self.wide, ty.element()) {
            (WideType::I64, Type::Int(int)) if int.width == 64 && ty.is_tensor() => {
                ty.with_element(Type::I32)
            }
            (WideType::F64, Type::F64) if ty.is_tensor() => ty.with_element(Type::F32),
            _ => ty,
        }
    }

    fn is_wide(self, value: Value<'_>) -> bool {
        self.narrow(value.ty()) != value.ty()
    }

    /// Returns true if `op` has wide values whose type may change. Other ops get casts.
    fn is_narrowed(self, op: Op<'_>) -> bool {
        let may_change = match op.kind() {
            OpKind::Func | OpKind::Call | OpKind::Return => self.convert_boundaries,
            kind => !has_fixed_types(kind),
        };
        may_change && op.operands().chain(iter_defined_values(op)).any(|value| self.is_wide(value))
    }

    fn check(self, op: Op<'_>) -> Result<(), Diagnostic> {
        use OpKind::*;
        let is_safe = match op.kind() {
            Concat | Dim | Gather | Identity | Pad | Scatter | Select => true,
            CondIf | WhileLoop | Yield => true,
            Clamp => self.wide == WideType::I64,
            ArgMax => {
                self.wide == WideType::I64
                    && (0..i32::MAX.into()).contains(&op.operand(0).dim(op.axis()))
            }
            Cast => {
                let (from, to) = (self.narrow(op.operand(0).ty()), op.result(0).ty());
                if self.is_wide(op.result(0)) {
                    self.is_lossless_cast(from.element(), to.element())
                } else {
                    from.element().is_float() != to.element().is_float()
                        || from.bit_width() <= to.bit_width()
                }
            }
            kind => {
                !kind.is_tosa()
                    || op.has_traits(Traits::DATA_MOVEMENT)
                    || op.has_traits(Traits::CONSTANT)
            }
        };
        // These producers keep their wide type, and nothing bounds their values.
        let is_unbounded = |value: Value<'_>| {
            self.is_wide(value) && value.producer().is_some_and(|op| has_fixed_types(op.kind()))
        };
        let is_safe = is_safe && !op.operands().any(is_unbounded);
        if is_safe || self.aggressive {
            Ok(())
        } else {
            Err(make_narrowing_error(op, "may lose values"))
        }
    }

    /// Returns true if every result of a cast from `from` to the wide element type `to` is exact in
    /// the narrow type.
    fn is_lossless_cast(self, from: Type, to: Type) -> bool {
        let (min, max) = match self.wide {
            WideType::F64 if from.is_float() => return true,
            WideType::F64 => (-1 << f32::MANTISSA_DIGITS, 1 << f32::MANTISSA_DIGITS),
            WideType::I64 => {
                let wide_min = to.int_range().map_or(0, |range| range.0);
                (wide_min.max(i32::MIN.into()), i32::MAX.into())
            }
        };
        from.int_range().is_some_and(|range| range.0 >= min && range.1 <= max)
    }

    fn narrow_attrs(self, op: Op<'_>) -> Result<Attrs, Diagnostic> {
        let lossy = || make_narrowing_error(op, "holds a value that does not fit");
        retype_attrs(op, |attr| {
            Ok(match (attr, self.wide) {
                (&Attr::Int(value, ty), WideType::I64) => Attr::int(
                    self.narrow_bits(value as u64, ty).ok_or_else(lossy)? as i64,
                    Type::I32,
                ),
                (&Attr::Float(bits, _), WideType::F64) => Attr::Float(
                    self.narrow_bits(bits, Type::F64).ok_or_else(lossy)?,
                    FloatType::F32,
                ),
                (Attr::Dense(dense), _) => {
                    let (ty, element) = (self.narrow(dense.ty()), dense.ty().element());
                    let narrow = |bits| self.narrow_bits(bits, element).ok_or_else(lossy);
                    Attr::Dense(match dense.splat_bits() {
                        Some(bits) => DenseElements::splat(ty, narrow(bits)?),
                        None => {
                            let wide = dense.bits().map_err(|error| op.error(error))?;
                            let elements: Vec<_> = wide.map(narrow).collect::<Result<_, _>>()?;
                            DenseElements::from_bits(ty, elements.into_iter())
                                .map_err(|error| op.error(error))?
                        }
                    })
                }
                _ => attr.clone(),
            })
        })
    }

    /// Narrows one element of type `wide`. Returns `None` if that is lossy and not `aggressive`.
    fn narrow_bits(self, bits: u64, wide: Type) -> Option<u64> {
        let (narrow, is_exact) = match wide {
            Type::Int(int) => {
                let value =
                    if int.is_unsigned() { i128::from(bits) } else { i128::from(bits as i64) };
                let narrow = value.clamp(i32::MIN.into(), i32::MAX.into());
                (narrow as u64, narrow == value)
            }
            _ => {
                let value = f64::from_bits(bits);
                (
                    (value as f32).to_bits().into(),
                    value.is_nan() || f64::from(value as f32) == value,
                )
            }
        };
        (is_exact || self.aggressive).then_some(narrow)
    }
}

/// Returns true if ops of `kind` keep their wide types, and get casts instead.
fn has_fixed_types(kind: OpKind) -> bool {
    matches!(kind, OpKind::VariableRead | OpKind::VariableWrite | OpKind::Unregistered)
        || kind.is_neighbor()
}

fn make_narrowing_error(op: Op<'_>, problem: &str) -> Diagnostic {
    op.error(format!("{problem} in 32 bits; the option 'aggressive-rewrite' narrows it anyway"))
}
