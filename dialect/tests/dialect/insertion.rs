//! The builder inserts ops at any insertion point of existing IR.

use tosa_dialect::{Builder, InsertionPoint, Location, Module, Op, OpKind, Type, verify};

#[test]
fn ops_keep_their_order_at_every_insertion_point() {
    use OpKind::{Abs, CondIf, Const, Exp, Return};
    let mut original = Module::new();
    let mut builder = Builder::new(&mut original, "main");
    let input = builder.input(Type::tensor(&[2], Type::F32));
    let magnitude = builder.abs(input).unwrap();
    let function = builder.finish(&[magnitude]).unwrap();
    let block = original.op(function).body(0).id();
    let abs = original.value(magnitude).producer().unwrap().id();
    original.set_location(abs, Location { offset: Some(7), loc: None });

    for (insertion_point, expected_kinds, expected_offset) in [
        (InsertionPoint::Start(block), [Exp, Const, CondIf, Abs, Return], None),
        (InsertionPoint::Before(abs), [Exp, Const, CondIf, Abs, Return], Some(7)),
        (InsertionPoint::After(abs), [Abs, Exp, Const, CondIf, Return], Some(7)),
    ] {
        let mut module = original.clone();
        let mut builder = Builder::at(&mut module, insertion_point);
        let power = builder.exp(input).unwrap();
        builder.reduce_sum(power, 1).unwrap_err();
        let condition = builder.constant([], &[true]).unwrap();
        let results = builder
            .cond_if(condition, &[power], |b, x| Ok(vec![b.log(x[0])?]), |_, x| Ok(x.to_vec()))
            .unwrap();

        verify(&module).unwrap();
        assert_eq!(Vec::from_iter(module.block(block).ops().map(Op::kind)), expected_kinds);
        assert_eq!(module.value(results[0]).ty(), module.value(input).ty());
        assert_eq!(module.value(results[0]).location().offset, expected_offset);
    }
}
