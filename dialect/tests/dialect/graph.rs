//! Compares the graph's uses and op order with a `Vec` model, under random edits.

use tosa_dialect::{InsertionPoint, Module, NewOp, OpId, OpKind, Type, ValueId};

/// Each op in program order, with its result and its operands.
type ReferenceModel = Vec<(OpId, ValueId, Vec<ValueId>)>;

fn assert_matches_model(module: &Module, model: &ReferenceModel) {
    assert_eq!(module.body().op_ids(), model.iter().map(|op| op.0).collect::<Vec<_>>());
    assert_eq!(module.body().ops_reversed().count(), model.len());
    for (op, result, operands) in model {
        assert!(module.op(*op).operand_ids().eq(operands.iter().copied()));
        assert_eq!(module.value(*result).producer(), Some(module.op(*op)));
        let mut actual: Vec<_> =
            module.value(*result).uses().map(|used| (used.op.id(), used.operand)).collect();
        let mut expected = Vec::new();
        for (user, _, operands) in model {
            expected.extend(
                (0..operands.len()).filter(|&i| operands[i] == *result).map(|i| (*user, i)),
            );
        }
        actual.sort();
        expected.sort();
        assert_eq!((module.value(*result).use_count(), actual), (expected.len(), expected));
    }
}

#[test]
fn edits_agree_with_a_list() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut module, mut model) = (Module::new(), ReferenceModel::new());
    for _ in 0..1500 {
        let [a, b] = [(); 2].map(|()| random.usize(..model.len().max(1)));
        match if model.len() < 3 { 0 } else { random.u8(model.len() as u8 / 20..6) } {
            0 | 1 => {
                let operands: Vec<_> =
                    model.iter().map(|op| op.1).filter(|_| random.u8(..6) == 0).collect();
                let results = vec![Type::I8; random.usize(1..3)];
                let at = model.get(a).map_or(InsertionPoint::End(module.body().id()), |op| {
                    InsertionPoint::Before(op.0)
                });
                let op = module.insert(
                    at,
                    NewOp::new(OpKind::Custom).operands(operands.clone()).results(results),
                );
                model.insert(a, (op, module.op(op).result(0).id(), operands));
            }
            2 | 3 if a != b => {
                let ((op, old, _), new) = (model[a].clone(), model[b].1);
                module.replace_op(op, &[new; 2][..module.op(op).result_count()]);
                model.remove(a);
                model
                    .iter_mut()
                    .flat_map(|op| &mut op.2)
                    .filter(|value| **value == old)
                    .for_each(|value| *value = new);
                assert!(!module.contains(op));
            }
            4 => {
                module.move_op(model[a].0, InsertionPoint::Start(module.body().id()));
                model[..=a].rotate_right(1);
            }
            _ => module.collect_garbage(),
        }
        assert_matches_model(&module, &model);
    }
}
