//! Runs a sequence of passes.

use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use tosa_dialect::{Module, Op, OpId, verify_changes};

use super::error::PipelineError;
use super::options::OptionKind;
use super::pass::{Anchor, PassDef, PassOptions, PassRegistry, PassResult};
use crate::subgraph::SubgraphPatterns;

/// Callbacks around each run of a pass, for example to print the IR or to time passes.
pub trait PassInstrumentation {
    /// Called before `pass` runs on `op`.
    fn before_pass(&mut self, _pass: &PassDef, _op: Op<'_>) {}

    /// Called after `pass` has succeeded on `op`, and before the result is verified.
    fn after_pass(&mut self, _pass: &PassDef, _op: Op<'_>, _elapsed: Duration) {}

    /// Called after `pass` has failed on `op`, or has left the module `op` invalid.
    fn after_pass_failed(&mut self, _pass: &PassDef, _op: Op<'_>) {}
}

struct NoInstrumentation;

impl PassInstrumentation for NoInstrumentation {}

/// A pass with its options and its position in the op hierarchy.
#[derive(Clone, Debug)]
struct PassInstance {
    def: &'static PassDef,
    options: PassOptions,
    /// The path from the root op to the ops that the pass runs on.
    nesting: Vec<Anchor>,
}

impl PassInstance {
    fn find_targets(&self, root: Op<'_>) -> Vec<OpId> {
        let mut ops = vec![root];
        for anchor in &self.nesting {
            let children = ops.iter().flat_map(|op| op.blocks()).flat_map(|block| block.ops());
            ops = children.filter(|op| anchor.accepts(op.kind())).collect();
        }
        ops.into_iter().filter(|op| self.def.anchor.accepts(op.kind())).map(Op::id).collect()
    }
}

/// A sequence of passes. [`Pipeline::default`] and [`str::parse`] use the built-in passes.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(super) registry: PassRegistry,
    passes: Vec<PassInstance>,
    verify_each: bool,
}

impl Pipeline {
    /// Creates an empty pipeline that can name the passes of `registry`.
    pub fn new(registry: &PassRegistry) -> Self {
        Self { registry: registry.clone(), passes: Vec::new(), verify_each: true }
    }

    /// Appends a pass, as `--FLAG=OPTIONS` does. A function pass runs on each function of the root
    /// module.
    ///
    /// # Errors
    ///
    /// Fails if the registry has no pass named `flag`, or if `options` is invalid for it.
    pub fn push(&mut self, flag: &str, options: &str) -> Result<(), PipelineError> {
        let def = self.registry.find(flag)?;
        let nesting = if def.anchor == Anchor::Function { &[Anchor::Function][..] } else { &[] };
        self.push_nested(def, options, nesting)
    }

    pub(super) fn push_nested(
        &mut self,
        def: &'static PassDef,
        options: &str,
        nesting: &[Anchor],
    ) -> Result<(), PipelineError> {
        let options = PassOptions::parse(&self.registry, def, options)?;
        self.passes.push(PassInstance { def, options, nesting: nesting.to_vec() });
        Ok(())
    }

    /// Sets whether the module is verified before the first pass and after each pass. The default
    /// is true. Passes may panic on a module that does not verify.
    pub fn set_verify_each(&mut self, verify_each: bool) {
        self.verify_each = verify_each;
    }

    /// If `is_strict`, the passes added so far do not adjust a convolution or pool window that does
    /// not fit its input, so that the verifier reports it, and `tosa-validate` makes all its checks.
    pub fn set_strict(&mut self, is_strict: bool) {
        self.passes.iter_mut().for_each(|pass| pass.options.is_strict = is_strict);
    }

    /// Sets the default of the text option `name` of each pass `flag` added so far to `value`.
    pub fn set_default_option(&mut self, flag: &str, name: &'static str, value: &str) {
        let passes = self.passes.iter_mut().filter(|pass| pass.def.flag == flag);
        passes.for_each(|pass| pass.options.set_default(name, value));
    }

    /// The number of passes.
    pub fn pass_count(&self) -> usize {
        self.passes.len()
    }

    /// Calls `load` for the pattern file of each pass that names one, such as `tosa-outline`. The
    /// passes themselves read no files.
    ///
    /// # Errors
    ///
    /// Returns the first error of `load`.
    pub fn load_patterns<E>(
        &mut self,
        mut load: impl FnMut(&Path) -> Result<SubgraphPatterns, E>,
    ) -> Result<(), E> {
        for pass in &mut self.passes {
            let file =
                pass.def.options.iter().find(|option| matches!(option.kind, OptionKind::Path));
            if let Some(path) = file.and_then(|option| pass.options.text(option.name)) {
                pass.options.patterns = Some(load(Path::new(path))?);
            }
        }
        Ok(())
    }

    /// Runs the passes with `root` as the outermost op, without instrumentation or verification.
    pub(crate) fn run_nested(&self, module: &mut Module, root: OpId) -> PassResult {
        for pass in &self.passes {
            for op in pass.find_targets(module.op(root)) {
                (pass.def.run)(module, op, &pass.options)?;
            }
        }
        Ok(())
    }

    /// Runs the passes on `module`, in order.
    ///
    /// # Errors
    ///
    /// Returns the diagnostics of the first pass or verification that fails. `module` keeps the
    /// changes made up to that point.
    pub fn run(&self, module: &mut Module) -> PassResult {
        self.run_instrumented(module, &mut NoInstrumentation)
    }

    /// As [`Pipeline::run`], with calls to `instrumentation` around each pass.
    pub fn run_instrumented(
        &self,
        module: &mut Module,
        instrumentation: &mut dyn PassInstrumentation,
    ) -> PassResult {
        if self.verify_each {
            verify_changes(module)?;
        }
        for (position, pass) in self.passes.iter().enumerate() {
            if position > 0 {
                module.collect_garbage();
            }
            if self.verify_each {
                module.checkpoint();
            }
            let mut errors = Vec::new();
            for op in pass.find_targets(module.root()) {
                instrumentation.before_pass(pass.def, module.op(op));
                let (start, is_root) = (Instant::now(), op == module.root().id());
                let result = (pass.def.run)(module, op, &pass.options);
                // A pass may replace the whole module.
                let op = if is_root { module.root() } else { module.op(op) };
                match result {
                    Ok(()) => instrumentation.after_pass(pass.def, op, start.elapsed()),
                    Err(pass_errors) => {
                        instrumentation.after_pass_failed(pass.def, op);
                        errors.extend(pass_errors);
                    }
                }
            }
            if !errors.is_empty() {
                return Err(errors.into());
            }
            if self.verify_each {
                verify_changes(module)
                    .inspect_err(|_| instrumentation.after_pass_failed(pass.def, module.root()))?;
            }
        }
        Ok(())
    }
}

/// Prints the text that [`Pipeline::parse`] reads, with one pass on each line.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(", Anchor::Module)?;
        for (index, pass) in self.passes.iter().enumerate() {
            f.write_str(if index == 0 { "\n  " } else { ",\n  " })?;
            pass.nesting.iter().try_for_each(|anchor| write!(f, "{anchor}("))?;
            write!(f, "{}{}{}", pass.def.flag, pass.options, ")".repeat(pass.nesting.len()))?;
        }
        f.write_str("\n)")
    }
}
