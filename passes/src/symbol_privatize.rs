//! `--symbol-privatize`: makes the symbols of a module private.

use foldhash::HashSet;
use tosa_dialect::{Attr, Module, Name, Op, OpId};

use crate::manager::{Anchor, OptionDef, OptionKind, PassDef, PassOptions, PassResult};

pub(crate) static PASS: PassDef = PassDef {
    flag: "symbol-privatize",
    display_name: "SymbolPrivatize",
    summary: "Make the top-level functions and other symbols private",
    anchor: Anchor::Module,
    options: &[OptionDef::new("exclude", OptionKind::Text, "The symbols to keep, as in main,init")],
    run,
};

fn run(module: &mut Module, root: OpId, options: &PassOptions) -> PassResult {
    let excluded: HashSet<_> = options.list("exclude").collect();
    let is_selected = |op: &Op<'_>| op.symbol_name().is_some_and(|name| !excluded.contains(name));
    let symbols: Vec<_> = module.op(root).body(0).ops().filter(is_selected).map(Op::id).collect();
    for symbol in symbols {
        module.set_attr(symbol, Name::SymVisibility, Attr::string("private"));
    }
    Ok(())
}
