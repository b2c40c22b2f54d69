//! Change tracking and the symbol index stay correct across edits.

use tosa_dialect::{
    Attr, DenseElements, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Type, verify,
    verify_changes,
};

fn add_function(module: &mut Module, name: &str, input: Type) -> OpId {
    let body = module.create_block([input]);
    module.insert(InsertionPoint::End(body), NewOp::new(OpKind::Return));
    let function = NewOp::new(OpKind::Func)
        .attr(Name::SymName, Attr::string(name))
        .attr(Name::FunctionType, Type::function(vec![input], vec![]));
    module.insert(InsertionPoint::End(module.body().id()), function.body(body))
}

#[test]
fn incremental_verification_finds_each_error() {
    let (ty, other) = (Type::tensor(&[6], Type::I8), Type::tensor(&[5], Type::I8));
    let mut valid = Module::new();
    let function = add_function(&mut valid, "main", ty);
    let body = valid.op(function).body(0);
    let (input, end) = (body.argument(0).id(), body.last().unwrap().id());
    let sizes = valid.insert(InsertionPoint::Before(end), NewOp::const_shape(&[2, 3]));
    let shape = valid.op(sizes).result(0).id();
    let reshape = NewOp::new(OpKind::Reshape).operands([input, shape]);
    let reshape =
        valid.insert(InsertionPoint::Before(end), reshape.result(Type::tensor(&[2, 3], Type::I8)));
    let result = valid.op(reshape).result(0).id();
    verify(&valid).unwrap();
    valid.checkpoint();

    let edits: [&dyn Fn(&mut Module); 8] = [
        &|module| module.set_type(result, other),
        &|module| module.set_type(input, other),
        &|module| module.set_operand(reshape, 1, input),
        &|module| module.set_attr(sizes, Name::Values, DenseElements::vector(&[4, 4], Type::Index)),
        &|module| module.set_attr(function, Name::FunctionType, Type::function(vec![ty], vec![ty])),
        &|module| module.move_op(sizes, InsertionPoint::After(reshape)),
        &|module| module.erase(sizes),
        &|module| _ = module.insert(InsertionPoint::Before(end), NewOp::new(OpKind::Abs)),
    ];
    for edit in edits {
        let mut module = valid.clone();
        edit(&mut module);
        let errors = [verify_changes, verify].map(|check| check(&module).unwrap_err());
        assert_eq!(errors[0][0].message, errors[1][0].message);
    }
}

#[test]
fn call_index_follows_edits() {
    let mut module = Module::new();
    let [first, second] = ["f", "g"].map(|name| add_function(&mut module, name, Type::I8));
    let calls = |module: &Module| {
        [first, second].map(|id| module.op(id).calls().map(Op::id).collect::<Vec<_>>())
    };
    let new = NewOp::new(OpKind::Call).attr(Name::Callee, Attr::Symbol("f".into()));
    let call = module.insert(InsertionPoint::Start(module.op(second).body(0).id()), new);
    assert_eq!(calls(&module), [vec![call], vec![]]);
    module.set_attr(call, Name::Callee, Attr::Symbol("g".into()));
    assert_eq!(calls(&module), [vec![], vec![call]]);
    module.erase(call);
    assert_eq!(calls(&module), [vec![], vec![]]);
}
