//! The reference kernels can run every op that passes the checks.

use fastrand::Rng;
use tosa_dialect::ops::{AttrKind, Constraint, OperandDef, RankConstraint};
use tosa_dialect::{
    Attr, BLOCK_SIZE, BlockSize, Builder, DenseElements, FloatType, InsertionPoint, Module,
    NanMode, NewOp, Op, OpKind, ResizeMode, RoundingMode, Type, evaluate,
};

#[rustfmt::skip]
const ELEMENTS: &[Type] = &[
    Type::I1, Type::I4, Type::I8, Type::I16, Type::I32, Type::I48, Type::I64, Type::U8,
    Type::F8E5M2, Type::F16, Type::F32, Type::F64, Type::F8E8M0, Type::MxInt8,
    Type::Float(FloatType::F4E2M1FN),
];

/// Generates the parts of an op. Most choices are consistent, so that many ops are valid.
struct OpGenerator<'r> {
    random: &'r mut Rng,
    element: Type,
    rank: usize,
    size: i64,
}

impl OpGenerator<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn is_outlier(&mut self) -> bool {
        self.random.u8(..10) == 0
    }

    fn int(&mut self) -> i64 {
        if self.is_outlier() {
            self.pick(&[-2, -1, 0, 2, 3, i64::MAX, i64::MIN])
        } else {
            self.pick(&[0, 1, 1])
        }
    }

    fn ty(&mut self, operand_def: &OperandDef) -> Type {
        let rank = if self.is_outlier() { self.random.usize(..4) } else { self.rank };
        let rank = match operand_def.constraint {
            Constraint::Shape(length) => {
                let count = if operand_def.name == "padding" { 2 * rank } else { rank };
                return Type::Shape(length.unwrap_or(count as u32));
            }
            Constraint::Tensor(RankConstraint::Exactly(rank), _) => rank,
            Constraint::Tensor(RankConstraint::Vector | RankConstraint::Single, _) => 1,
            _ => rank,
        };
        let shape: Vec<_> = (0..rank)
            .map(|axis| match (operand_def.constraint, operand_def.name) {
                (Constraint::Tensor(RankConstraint::Vector | RankConstraint::Single, _), _) => 1,
                (_, "table") => self.pick(&[256, 513, 7]),
                _ if self.is_outlier() => self.random.i64(1..5),
                (_, "input_data" | "output_data") if axis + 1 == rank => BLOCK_SIZE * self.size,
                _ => self.size,
            })
            .collect();
        let usual = (!self.is_outlier()).then_some(self.element);
        let mut candidates = usual.into_iter().chain((0..30).map(|_| self.pick(ELEMENTS)));
        let fitting = candidates
            .find(|&element| operand_def.constraint.allows(Type::tensor(&shape, element)));
        Type::tensor(&shape, fitting.unwrap_or(Type::F32))
    }

    fn constant(&mut self, operand_def: &OperandDef) -> NewOp {
        let ty = self.ty(operand_def);
        let count = ty.constant_type().element_count().unwrap();
        if let Type::Shape(_) = ty {
            return NewOp::const_shape(&(0..count).map(|_| self.int()).collect::<Vec<_>>());
        }
        let limit = if operand_def.name.ends_with("zp") { 0 } else { self.pick(&[0, 3, u64::MAX]) };
        NewOp::constant(
            DenseElements::from_bits(ty, (0..count).map(|_| self.random.u64(..=limit))).unwrap(),
        )
    }

    fn attr(&mut self, kind: AttrKind) -> Attr {
        match kind {
            AttrKind::Bool => self.random.bool().into(),
            AttrKind::I32 => Attr::i32(self.int() as i32),
            AttrKind::I32s => Attr::i32s(&(0..self.rank as i64).rev().collect::<Vec<_>>()),
            AttrKind::I64s(length) => {
                let usual = self.pick(&[0, 1, 1]);
                let items = (0..length).map(|_| if self.is_outlier() { self.int() } else { usual });
                Attr::i64s(&items.collect::<Vec<_>>())
            }
            AttrKind::Number => match self.element {
                Type::Float(float) => Attr::float(self.int() as f64, float),
                element => Attr::int(self.int(), element),
            },
            AttrKind::AccType => self.pick(&[Type::I32, Type::I48, Type::F32]).into(),
            AttrKind::NanMode => self.pick(NanMode::ALL).into(),
            AttrKind::RoundingMode => self.pick(RoundingMode::ALL).into(),
            AttrKind::ResizeMode => self.pick(ResizeMode::ALL).into(),
            _ => BlockSize::Size32.into(),
        }
    }
}

fn evaluate_constants(op: Op<'_>) -> Option<Vec<DenseElements>> {
    evaluate(op, &op.operands().map(|operand| operand.constant().unwrap()).collect::<Vec<_>>()).ok()
}

#[test]
fn no_op_that_passes_the_checks_makes_its_kernel_panic() {
    let mut random = Rng::with_seed(7);
    for &kind in OpKind::ALL.iter().filter(|kind| kind.def().has_kernel()) {
        let (def, mut run_count) = (kind.def(), 0);
        for _ in 0..600 {
            let (element, rank, size) =
                (*random.choice(ELEMENTS).unwrap(), random.usize(1..4), random.i64(1..3));
            let mut generator = OpGenerator { random: &mut random, element, rank, size };
            let mut module = Module::new();
            let end = InsertionPoint::End(module.body().id());
            let mut new = NewOp::new(kind);
            let count = def.operands.len()
                + usize::from(def.operands[0].variadic && generator.random.bool());
            for operand_def in OperandDef::expand(def.operands).take(count) {
                new.operands.push(module.insert_value(end, generator.constant(operand_def)));
            }
            for operand_def in def.results {
                let ty = generator.ty(operand_def);
                let is_unranked = ty.is_tensor() && generator.random.bool();
                new.results.push(if is_unranked { Type::unranked(ty.element()) } else { ty });
            }
            new.attrs =
                def.attrs.iter().map(|attr| (attr.name, generator.attr(attr.kind))).collect();
            let op = module.insert(end, new);
            if let Some(results) = evaluate_constants(module.op(op)) {
                let declared = module.op(op).result(0).ty().constant_type();
                assert!(results[0].ty().is_compatible(declared), "{module}");
                run_count += 1;
            }
        }
        assert!(run_count > 0, "no valid {} was generated", def.name);
    }
}

#[test]
fn splats_are_not_expanded() {
    let mut module = Module::new();
    let mut b = Builder::new(&mut module, "main");
    let x = b.splat(Type::tensor(&[1 << 20, 1 << 30], Type::I8), 100.0).unwrap();
    let results = [b.mul(x, x).unwrap(), b.transpose(x, [1, 0]).unwrap()];
    b.finish(&results).unwrap();
    for (result, expected) in results.into_iter().zip([10_000, 100]) {
        let values = evaluate_constants(module.value(result).producer().unwrap()).unwrap();
        assert_eq!(
            (values[0].ty(), values[0].splat_int()),
            (module.value(result).ty(), Some(expected))
        );
    }
}

#[test]
fn the_kernels_encode_block_scaled_floats_as_the_parser_does() {
    use FloatType::{F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E8M0FNU};
    for float in [F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E8M0FNU] {
        let element = Type::Float(float).runtime_element().unwrap();
        for bits in 0..1 << float.width() {
            let value = float.to_f64(bits);
            assert_eq!(element.decode(bits).to_bits(), value.to_bits(), "{float:?} {bits}");
            // These factors reach ties, the numbers between them, and overflow.
            for scaled in (0..64).map(|step| value * f64::from(step) / 16.0).filter(|x| !x.is_nan())
            {
                assert_eq!(element.encode(scaled), float.round(scaled), "{float:?} {scaled}");
            }
        }
    }
}
