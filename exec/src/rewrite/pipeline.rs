//! Prepares a function for planning: inlines calls, infers static shapes and applies the rewrites.

use super::chain_concats::chain_concats;
use super::collapse_ranks::collapse_ranks;
use super::compose_gathers::compose_gathers;
use super::decompose_int16::decompose_int16;
use super::decompose_matvec::decompose_matvec;
use super::decompose_pools::decompose_pools;
use super::decompose_transposed::decompose_transposed_convolutions;
use super::distribute_epilogues::distribute_epilogues;
use super::empty_tensors::remove_empty_tensors;
use super::hoist_rescales::hoist_rescales;
use super::narrow_to_slices::narrow_to_slices;
use super::preconditions::check_executable;
use super::prune_dead_channels::prune_dead_channels_for;
use super::regroup_convolutions::regroup_convolutions;
use super::reorder_pool_reductions::reorder_pool_reductions;
use super::simplify_gather_indices::simplify_gather_indices;
use super::split_long_reductions::split_long_reductions;
use super::tile_attention::tile_attention;
use super::unroll_short_reductions::unroll_short_reductions;
use super::widen_int8::widen_depthwise;
use crate::backend::Backend;
use crate::checks::{
    Checks, insert_shape_checks, insert_tensor_checks, insert_tosa_1_1_checks,
    insert_variable_checks,
};
use crate::error::Error;
use crate::options::Options;
use crate::target::Target;
use tosa_dialect::{Dims, Module, Op, OpId};
use tosa_passes::{DowngradeTarget, InferShapesOptions};

/// A module and its only remaining function with a body.
#[derive(Clone)]
pub(crate) struct PreparedFunction {
    module: Module,
    function: OpId,
    /// The check ops, which only a strict function has.
    pub checks: Checks,
}

impl PreparedFunction {
    /// Performs the steps that do not depend on the input shapes.
    pub fn new(mut module: Module, function: OpId) -> Result<Self, Error> {
        tosa_passes::inline_all(&mut module, function)?;
        let others = module
            .functions()
            .filter(|&other| other.id() != function && other.is_defined_function());
        for other in others.map(Op::id).collect::<Vec<_>>() {
            module.erase(other);
        }
        tosa_passes::convert_neighbors(&mut module);
        let root = module.root().id();
        tosa_passes::split_block_scaled_boundaries(&mut module, root);
        module.collect_garbage();
        Ok(Self { module, function, checks: Checks::default() })
    }

    pub fn function(&self) -> Op<'_> {
        self.module.op(self.function)
    }

    /// Sets the input shapes, and applies the rewrites unless the back end is the reference.
    pub fn specialize(&mut self, shapes: &[Vec<usize>], options: &Options) -> Result<(), Error> {
        let size = |&size: &usize| i64::try_from(size).unwrap_or(i64::MAX);
        let arguments = self.function().body(0).arguments().zip(shapes);
        let tensors = arguments.filter(|(argument, _)| argument.ty().is_tensor());
        let shapes: Vec<(_, Dims)> = tensors
            .map(|(argument, shape)| (argument.position(), shape.iter().map(size).collect()))
            .collect();
        tosa_passes::set_input_shapes(&mut self.module, self.function, &shapes)?;
        if options.strict {
            insert_shape_checks(&mut self.module, self.function, &mut self.checks);
        }
        if shapes.iter().any(|(_, shape)| shape.contains(&0)) {
            remove_empty_tensors(&mut self.module, self.function)?;
        } else {
            tosa_passes::infer_shapes(&mut self.module, self.function, InferShapesOptions::ALL);
            if !options.strict {
                tosa_passes::fit_windows(&mut self.module, self.function);
            }
            tosa_dialect::verify(&self.module)?;
        }
        let optimizes = !matches!(options.backend, Backend::Reference);
        if options.strict {
            insert_tosa_1_1_checks(&mut self.module, self.function, optimizes, &mut self.checks);
        }
        let target = match options.backend {
            Backend::Reference => DowngradeTarget::ReferenceKernels,
            _ => DowngradeTarget::OptimizedKernels,
        };
        tosa_passes::downgrade(&mut self.module, self.function, target)?;
        check_executable(self.function(), options.memory_limit)?;
        if options.strict {
            insert_tensor_checks(&mut self.module, self.function, optimizes, &mut self.checks);
            insert_variable_checks(&mut self.module, self.function, &mut self.checks);
        }
        if optimizes {
            optimize(&mut self.module, self.function, &options.get_target());
            debug_assert!(
                check_executable(self.function(), usize::MAX).is_ok(),
                "the rewrites keep a function executable"
            );
        }
        Ok(())
    }
}

/// Applies the rewrites. Every value of `function` has a static shape, before and after.
fn optimize(module: &mut Module, function: OpId, target: &Target) {
    decompose_int16(module, function, target);
    simplify_gather_indices(module, function);
    tosa_passes::simplify(module, function);
    if narrow_to_slices(module, function) {
        tosa_passes::simplify(module, function);
    }
    let decompositions = [
        collapse_ranks,
        decompose_matvec,
        decompose_pools,
        decompose_transposed_convolutions,
        regroup_convolutions,
        widen_depthwise,
    ];
    // They serve the vector kernels, and would cost a scalar core time and memory.
    if !target.is_scalar
        && decompositions.map(|decompose| decompose(module, function)).contains(&true)
    {
        tosa_passes::simplify(module, function);
    }
    distribute_epilogues(module, function);
    if hoist_rescales(module, function) {
        tosa_passes::simplify(module, function);
    }
    prune_dead_channels_for(module, function, target);
    reorder_pool_reductions(module, function);
    if !target.is_scalar {
        split_long_reductions(module, function);
        unroll_short_reductions(module, function);
    }
    compose_gathers(module, function);
    chain_concats(module, function);
    // The tiles decide the order of float sums, which is the same for all targets.
    tile_attention(module, function, &Target::GENERIC);
}
