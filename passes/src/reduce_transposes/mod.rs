//! `--tosa-reduce-transposes`: changes the layout of ops so that the transposes around them cancel.
//!
//! A [`Component`] is a connected set of layout-agnostic ops. For each transpose, the pass finds
//! the adjacent components, counts the transposes that another layout would add and remove at their
//! boundaries, and changes the layout if fewer remain.

mod component;
mod materialize;
mod options;
mod order;

use foldhash::HashMap;
use smallvec::SmallVec;
use tosa_dialect::{Dims, Module, Name, Op, OpId, OpKind};

pub use self::options::TransposeOptions;

use self::component::Component;
use self::materialize::Materializer;
use crate::manager::{Anchor, PassDef};
use crate::rewrite::erase_dead_ops;
use crate::rewrite::permutation::{inverse, is_identity};

pub(crate) static PASS: PassDef = PassDef {
    flag: "tosa-reduce-transposes",
    display_name: "TosaReduceTransposes",
    summary: "Move transposes through other ops until they cancel",
    anchor: Anchor::Function,
    options: &[],
    run: |module, function, _| {
        reduce_transposes(module, function, TransposeOptions::default());
        Ok(())
    },
};

/// One change can make another profitable. These two bounds keep the run time linear.
const MAX_ITERATIONS: usize = 3;
const MAX_LAYOUTS_TRIED: usize = 4;

/// Removes transposes within `root`. Neither their count nor the number of moved elements
/// increases.
pub fn reduce_transposes(module: &mut Module, root: OpId, options: TransposeOptions) {
    erase_dead_ops(module, root);
    let mut materializer = Materializer::new(options);
    for _ in 0..MAX_ITERATIONS {
        let mut changed = false;
        let mut visited = VisitedLayouts::default();
        let ops = module.op(root).walk();
        let transposes: Vec<_> =
            ops.filter(|op| op.kind() == OpKind::Transpose).map(Op::id).collect();
        for &transpose in &transposes {
            for (seed, perms) in find_seeds(module, transpose) {
                if let Some(component) = visited.collect_component(module, seed, perms)
                    && component.is_profitable(module, options)
                {
                    component.change_layout(module, &mut materializer);
                    changed = true;
                }
            }
        }
        for transpose in transposes {
            changed |=
                module.contains(transpose) && materializer.simplify_transpose(module, transpose);
        }
        if !changed {
            break;
        }
    }
}

/// Returns the ops adjacent to `transpose`, each with the permutation that would cancel it.
fn find_seeds(module: &Module, transpose: OpId) -> Vec<(OpId, Dims)> {
    let Some(op) = module.contains(transpose).then(|| module.op(transpose)) else { return vec![] };
    let perms = op.ints_attr(Name::Perms);
    if is_identity(perms) {
        return vec![];
    }
    let producer_seed = op.operand(0).producer().map(|producer| (producer.id(), perms.into()));
    producer_seed
        .into_iter()
        .chain(op.result(0).users().map(|user| (user.id(), inverse(perms))))
        .collect()
}

/// The layouts that have been evaluated for each op in the current iteration.
#[derive(Default)]
struct VisitedLayouts {
    layout_ids: HashMap<Dims, u32>,
    layouts: HashMap<OpId, SmallVec<[u32; MAX_LAYOUTS_TRIED]>>,
}

impl VisitedLayouts {
    /// Returns the component of `seed`, unless one of its ops was already visited with this layout.
    /// Changes merge components, and a merged component waits for the next iteration.
    fn collect_component(&mut self, module: &Module, seed: OpId, perms: Dims) -> Option<Component> {
        let seed = module.contains(seed).then(|| module.op(seed))?;
        let next = self.layout_ids.len() as u32;
        let layout = *self.layout_ids.entry(perms.clone()).or_insert(next);
        Component::collect(seed, perms, |op| {
            let visited = self.layouts.entry(op).or_default();
            let is_unvisited = visited.len() < MAX_LAYOUTS_TRIED && !visited.contains(&layout);
            visited.extend(is_unvisited.then_some(layout));
            is_unvisited
        })
    }
}
