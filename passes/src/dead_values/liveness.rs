//! Finds the values on which a side effect or a result of a public function depends.

use foldhash::HashSet;
use tosa_dialect::{Op, OpId, OpKind, SymbolTable, Traits, Value};

use crate::symbol_dce::for_each_op_reference;

/// The live values within one op. Values that correspond, such as a function's result and that result
/// of each call, are all live or all dead.
pub(super) struct Liveness<'m> {
    symbols: SymbolTable,
    /// The private functions that only calls refer to, whose signatures may therefore change.
    editable_functions: HashSet<OpId>,
    /// The live results of those functions, by position.
    live_results: HashSet<(OpId, usize)>,
    is_live: Vec<bool>,
    worklist: Vec<Value<'m>>,
}

impl<'m> Liveness<'m> {
    pub fn analyze(root: Op<'m>) -> Self {
        let mut liveness = Self {
            symbols: SymbolTable::new(root.module()),
            editable_functions: find_editable_functions(root),
            live_results: HashSet::default(),
            is_live: vec![false; root.module().value_bound()],
            worklist: Vec::new(),
        };
        for op in root.walk() {
            let uses_all_operands = match op.kind() {
                OpKind::CondIf | OpKind::WhileLoop => {
                    if !op.is_pure() {
                        liveness.mark_condition(op);
                    }
                    false
                }
                OpKind::Yield => !op.parent().is_some_and(is_control_flow),
                OpKind::Call | OpKind::Return => liveness.find_editable_function(op).is_none(),
                _ => !op.has_traits(Traits::PURE),
            };
            if uses_all_operands {
                liveness.mark(op.operands());
            }
        }
        while let Some(value) = liveness.worklist.pop() {
            liveness.propagate(value);
        }
        liveness
    }

    pub fn is_live(&self, value: Value<'_>) -> bool {
        self.is_live[value.id().index()]
    }

    /// Returns true if the editable `function` must return its result at `position`.
    pub fn is_result_live(&self, function: Op<'_>, position: usize) -> bool {
        self.live_results.contains(&(function.id(), position))
    }

    /// Returns the editable function that `op` is, calls or returns from.
    pub fn find_editable_function(&self, op: Op<'m>) -> Option<Op<'m>> {
        let function = match op.kind() {
            OpKind::Call => self.symbols.target(op)?,
            OpKind::Return => op.parent()?,
            _ => op,
        };
        self.editable_functions.contains(&function.id()).then_some(function)
    }

    fn mark(&mut self, values: impl IntoIterator<Item = Value<'m>>) {
        for value in values {
            if !std::mem::replace(&mut self.is_live[value.id().index()], true) {
                self.worklist.push(value);
            }
        }
    }

    fn mark_condition(&mut self, op: Op<'m>) {
        let user = if op.kind() == OpKind::CondIf { Some(op) } else { op.body(0).terminator() };
        self.mark(user.map(|user| user.operand(0)));
    }

    /// Marks the values that the live `value` depends on or corresponds to.
    fn propagate(&mut self, value: Value<'m>) {
        let (position, is_result) = (value.position(), value.producer().is_some());
        let Some(op) = value.producer().or_else(|| value.block()?.parent()) else { return };
        let get_yielded = |region| Some(op.body(region).terminator()?.operand(position));
        let arguments = op.blocks().map(|block| block.argument(position));
        match (op.kind(), self.find_editable_function(op)) {
            (OpKind::CondIf, _) if is_result => {
                self.mark_condition(op);
                self.mark((0..2).filter_map(get_yielded));
            }
            (OpKind::CondIf, _) => self.mark(arguments.chain([op.operand(position + 1)])),
            (OpKind::WhileLoop, _) => {
                self.mark_condition(op);
                self.mark(arguments.chain(get_yielded(1)));
                self.mark([op.operand(position), op.result(position)]);
            }
            (OpKind::Func, Some(_)) => self.mark(op.calls().map(|call| call.operand(position))),
            (OpKind::Call, Some(callee)) if self.live_results.insert((callee.id(), position)) => {
                self.mark(callee.body(0).terminator().map(|end| end.operand(position)));
                self.mark(callee.calls().map(|call| call.result(position)));
            }
            // The operands of an op with side effects are live already.
            _ if op.has_traits(Traits::PURE) => self.mark(op.operands()),
            _ => {}
        }
    }
}

pub(super) fn is_control_flow(op: Op<'_>) -> bool {
    matches!(op.kind(), OpKind::CondIf | OpKind::WhileLoop)
}

fn find_editable_functions(root: Op<'_>) -> HashSet<OpId> {
    let mut escaping_names = HashSet::default();
    for op in root.walk().filter(|op| op.kind() != OpKind::Call) {
        for_each_op_reference(op, &mut |name| _ = escaping_names.insert(name.to_owned()));
    }
    let is_editable = |op: &Op<'_>| {
        op.is_defined_function()
            && *op != root
            && op.visibility() == Some("private")
            && op.body(0).terminator().is_some_and(|end| end.kind() == OpKind::Return)
            && op.symbol_name().is_some_and(|name| !escaping_names.contains(name))
    };
    root.walk().filter(is_editable).map(Op::id).collect()
}
