//! Invalid IR is reported by the verifier and printed in the generic form, without a panic.

use tosa_dialect::print::{self, Options};
use tosa_dialect::{
    Attrs, Builder, InsertionPoint, Module, Name, NewOp, Op, OpId, OpKind, Type, verify,
};

/// Builds `@main` with an `abs`, a `reduce_sum`, a `cond_if` and a `while_loop`.
fn build_valid_module() -> Module {
    let mut module = Module::new();
    let mut builder = Builder::new(&mut module, "main");
    let input = builder.input(Type::tensor(&[2], Type::F32));
    let condition = builder.input(Type::tensor(&[], Type::I1));
    let magnitude = builder.abs(input).unwrap();
    let sum = builder.reduce_sum(magnitude, 0).unwrap();
    let selected =
        builder.cond_if(condition, &[sum], |_, x| Ok(x.to_vec()), |_, x| Ok(x.to_vec())).unwrap();
    builder.while_loop(&[condition], |_, x| Ok(x[0]), |_, x| Ok(x.to_vec())).unwrap();
    builder.finish(&selected).unwrap();
    module
}

fn find_op(module: &Module, kind: OpKind) -> OpId {
    module.root().walk().find(|op| op.kind() == kind).unwrap().id()
}

/// Applies `edit` to the first op of `kind`, and returns the text of the invalid result.
#[track_caller]
fn print_after_edit(kind: OpKind, edit: impl FnOnce(&mut Module, OpId)) -> String {
    let mut module = build_valid_module();
    assert!(module.to_string().contains("func.func @main("));
    let (function, op) = (find_op(&module, OpKind::Func), find_op(&module, kind));
    edit(&mut module, op);
    assert!(verify(&module).is_err());

    let (text, generic) = (module.to_string(), Options { generic: true, ..Options::default() });
    assert_eq!(text, print::to_string(&module, &generic));
    let mut bytes = Vec::new();
    print::write(&module, &Options::default(), &mut bytes).unwrap();
    assert_eq!(bytes, text.as_bytes());
    let function_text = print::op_to_string(module.op(function), &Options::default());
    assert!(function_text.starts_with("\"func.func\"()"), "{function_text}");
    text
}

#[test]
fn missing_operands() {
    for kind in [OpKind::Abs, OpKind::CondIf, OpKind::WhileLoop, OpKind::Return] {
        let text = print_after_edit(kind, |module, op| module.set_operands(op, &[]));
        assert!(text.contains(&format!("\"{}\"()", kind.name())), "{text}");
    }
}

#[test]
fn missing_attributes() {
    for kind in [OpKind::Func, OpKind::ReduceSum] {
        print_after_edit(kind, |module, op| module.set_attrs(op, Attrs::default()));
    }
}

#[test]
fn empty_ops_of_every_kind() {
    for &kind in OpKind::ALL.iter().filter(|&&kind| kind != OpKind::Unregistered) {
        print_after_edit(OpKind::Abs, |module, op| {
            module.insert(InsertionPoint::Before(op), NewOp::new(kind));
        });
    }
}

#[test]
fn missing_regions_and_blocks() {
    for kind in [OpKind::CondIf, OpKind::WhileLoop] {
        for regions in [vec![], vec![Default::default(); 2]] {
            print_after_edit(kind, |module, op| {
                module.insert(
                    InsertionPoint::Before(op),
                    NewOp { regions, ..module.op(op).to_new_op() },
                );
            });
        }
    }
}

#[test]
fn missing_terminators() {
    for kind in [OpKind::Return, OpKind::Yield] {
        print_after_edit(kind, |module, op| module.erase(op));
    }
}

#[test]
fn wrong_types() {
    for kind in [OpKind::Abs, OpKind::CondIf, OpKind::WhileLoop] {
        print_after_edit(kind, |module, op| {
            module.set_type(module.op(op).result(0).id(), Type::Index);
        });
    }
    for ty in [Type::F32, Type::function(vec![Type::F32; 3], vec![])] {
        print_after_edit(OpKind::Func, |module, op| module.set_attr(op, Name::FunctionType, ty));
    }
}

#[test]
fn dangling_values() {
    for sweep in [false, true] {
        let text = print_after_edit(OpKind::Abs, |module, op| {
            module.erase(op);
            if sweep {
                module.erase(find_op(module, OpKind::WhileLoop));
                module.collect_garbage();
            }
        });
        assert!(text.contains("\"tosa.reduce_sum\"(%<<UNKNOWN SSA VALUE>>)"), "{text}");
    }
}

#[test]
fn use_before_definition() {
    print_after_edit(OpKind::Abs, |module, op| {
        module.move_op(op, InsertionPoint::After(module.op(op).next().map(Op::id).unwrap()));
    });
}

#[test]
fn the_verifier_returns_a_standard_error() {
    let mut module = build_valid_module();
    module.set_attrs(find_op(&module, OpKind::ReduceSum), Attrs::default());
    let error: Box<dyn std::error::Error + Send + Sync> = verify(&module).unwrap_err().into();
    assert!(error.to_string().starts_with("'tosa.reduce_sum' op"), "{error}");
}
