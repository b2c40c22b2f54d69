//! `--strip-debuginfo`: replaces every `loc(...)` by `loc(unknown)`.

use std::sync::Arc;

use tosa_dialect::{Loc, Location, Module, Op, OpId};

use crate::manager::{Anchor, PassDef};

pub(crate) static PASS: PassDef = PassDef {
    flag: "strip-debuginfo",
    display_name: "StripDebugInfo",
    summary: "Replace the location of each op and argument by loc(unknown)",
    anchor: Anchor::Any,
    options: &[],
    run: |module, root, _| {
        strip_debuginfo(module, root);
        Ok(())
    },
};

/// Source offsets are kept, so that diagnostics still point into the input.
fn strip_debuginfo(module: &mut Module, root: OpId) {
    let unknown = Arc::new(Loc::Unknown);
    let strip =
        |location: &Location| Location { offset: location.offset, loc: Some(unknown.clone()) };
    for id in module.op(root).walk().map(Op::id).collect::<Vec<_>>() {
        let op = module.op(id);
        let arguments = op.blocks().flat_map(|block| block.arguments());
        let arguments: Vec<_> =
            arguments.map(|value| (value.id(), strip(value.location()))).collect();
        module.set_location(id, strip(op.location()));
        for (argument, location) in arguments {
            module.set_value_location(argument, location);
        }
    }
}
