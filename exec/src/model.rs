//! A loaded model, and its plan for each input shape.

use crate::binding::TensorKey;
use crate::collect::CollectVec;
use crate::compile::compile_plan;
use crate::error::{Error, ErrorKind};
use crate::interpreter::Executable;
use crate::options::Options;
use crate::plan::Plan;
use crate::rewrite::PreparedFunction;
use crate::signature::{Signature, find_entry_function};
use crate::spec::{TensorInfo, TensorSpec};
use crate::storage::constant_cache::ConstantCache;
use crate::storage::constant_pool::ConstantPool;
use lru::LruCache;
use std::fmt;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard};
use tosa_dialect::{InternArena, Module};

/// A function that is ready to run. Clones are cheap and share everything.
///
/// Any number of threads may use one model, each through its own [`Session`](crate::Session). The
/// model [caches](Options::plan_limit) a plan for each set of input shapes, and the plans share
/// their weights.
#[derive(Clone)]
pub struct Model(Arc<ModelState>);

struct ModelState {
    options: Options,
    signature: Signature,
    /// `None` if the input shapes are static: the module is then dropped after planning.
    planner: Option<Mutex<Planner>>,
    /// Separate from the planner, so that planning a new shape does not block the use of cached plans.
    plans: Mutex<LruCache<Vec<Vec<usize>>, Arc<CacheEntry>>>,
}

struct Planner {
    prepared: PreparedFunction,
    /// Owns the types of `prepared`, if the module was created inside an arena.
    module_arena: Option<Arc<InternArena>>,
    pool: ConstantPool,
}

struct CacheEntry {
    plan: Arc<Plan>,
    executable: Mutex<Option<Arc<Executable>>>,
}

impl Model {
    /// Prepares a function of a verified module, and plans it immediately if its input shapes are static.
    pub fn new(module: Module, options: Options) -> Result<Self, Error> {
        let function = find_entry_function(&module, options.function.as_deref())?;
        let function = function.id();
        let prepared = PreparedFunction::new(module, function)?;
        let signature = Signature::of(prepared.function(), &options.feedback)?;
        let plans = Mutex::new(LruCache::sparse(
            NonZero::new(options.plan_limit).unwrap_or(NonZero::<usize>::MIN),
        ));
        let mut state = ModelState { options, signature, planner: None, plans };
        let mut pool = ConstantPool::default();
        let module_arena = InternArena::get_current();
        match state.fixed_shapes() {
            Some(shapes) => {
                let entry = state.create_entry(prepared, module_arena, &shapes, &mut pool)?;
                lock(&state.plans).put(shapes, entry);
            }
            None => {
                pool.cache = ConstantCache::new(prepared.function());
                state.planner = Some(Mutex::new(Planner { prepared, module_arena, pool }));
            }
        }
        Ok(Self(Arc::new(state)))
    }

    /// The options that the model was created with.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// The name of the function that runs.
    pub fn function(&self) -> &str {
        &self.0.signature.function
    }

    /// The function's arguments.
    pub fn inputs(&self) -> &[TensorInfo] {
        &self.0.signature.inputs
    }

    /// The function's results as it declares them. A [`Plan`] has their exact shapes.
    pub fn outputs(&self) -> &[TensorInfo] {
        &self.0.signature.outputs
    }

    /// Returns the index of the input with the name or index `key`.
    pub fn find_input<'k>(&self, key: impl Into<TensorKey<'k>>) -> Result<usize, Error> {
        key.into().find_index("input", self.inputs())
    }

    /// Returns the index of the output with the name or index `key`.
    pub fn find_output<'k>(&self, key: impl Into<TensorKey<'k>>) -> Result<usize, Error> {
        key.into().find_index("output", self.outputs())
    }

    /// For each input, the index of the output that is [fed back](Options::with_feedback) to it.
    pub fn feedback_sources(&self) -> &[Option<usize>] {
        &self.0.signature.feedback
    }

    /// Returns the plan for the input shapes `shapes`, from the cache if possible.
    pub fn plan(&self, shapes: &[impl AsRef<[usize]>]) -> Result<Arc<Plan>, Error> {
        Ok(Arc::clone(&self.get_entry(shapes)?.plan))
    }

    pub(crate) fn get_executable(
        &self,
        shapes: &[impl AsRef<[usize]>],
    ) -> Result<Arc<Executable>, Error> {
        let entry = self.get_entry(shapes)?;
        let mut executable = lock(&entry.executable);
        if let Some(executable) = &*executable {
            return Ok(Arc::clone(executable));
        }
        let created = Executable::new(Arc::clone(&entry.plan), self.options())?;
        Ok(Arc::clone(executable.insert(Arc::new(created))))
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.0.signature
    }

    pub(crate) fn fixed_shapes(&self) -> Option<Vec<Vec<usize>>> {
        self.0.fixed_shapes()
    }

    /// Fails unless `specs` are compatible with the inputs of the function. With [`Options::strict`], an empty
    /// tensor never is.
    pub fn check_inputs<'a>(
        &self,
        specs: impl ExactSizeIterator<Item = &'a TensorSpec>,
    ) -> Result<(), Error> {
        self.check_input_count(specs.len())?;
        let mut pairs = self.inputs().iter().zip(specs).enumerate();
        let is_strict = self.options().strict;
        match pairs.find(|(_, (input, spec))| {
            !input.accepts(spec) || (is_strict && spec.shape.contains(&0))
        }) {
            Some((index, (input, spec))) => {
                Err(ErrorKind::InputType { index, expected: input.clone(), actual: spec.clone() }
                    .into())
            }
            None => Ok(()),
        }
    }

    /// Fails unless the function takes `actual` inputs.
    pub fn check_input_count(&self, actual: usize) -> Result<(), Error> {
        let (expected, offset) = (self.inputs().len(), self.0.signature.offset);
        if actual == expected {
            Ok(())
        } else {
            Err(ErrorKind::InputCount { expected, actual, offset }.into())
        }
    }

    fn get_entry(&self, shapes: &[impl AsRef<[usize]>]) -> Result<Arc<CacheEntry>, Error> {
        self.check_input_count(shapes.len())?;
        let shapes: Vec<_> = shapes.iter().map(|shape| shape.as_ref().to_vec()).collect_vec();
        let create_spec = |(input, shape): (&TensorInfo, &Vec<usize>)| TensorSpec {
            element: input.element,
            shape: shape.clone(),
        };
        self.check_inputs(self.inputs().iter().zip(&shapes).map(create_spec).collect_vec().iter())?;

        let find_cached = || lock(&self.0.plans).get(&shapes).cloned();
        if let Some(entry) = find_cached() {
            return Ok(entry);
        }
        let planner = self.0.planner.as_ref().expect("the plan for fixed shapes is cached");
        let Planner { prepared, module_arena, pool } = &mut *lock(planner);
        if let Some(entry) = find_cached() {
            return Ok(entry);
        }
        let entry = match self.0.create_entry(prepared.clone(), module_arena.clone(), &shapes, pool)
        {
            // The constants of other shapes count toward the limit, so evict their plans and retry if that may help.
            Err(error) if matches!(*error.kind(), ErrorKind::MemoryLimit { needed, limit } if needed.saturating_sub(pool.total_bytes()) <= limit) =>
            {
                lock(&self.0.plans).clear();
                self.0.create_entry(prepared.clone(), module_arena.clone(), &shapes, pool)?
            }
            result => result?,
        };
        lock(&self.0.plans).put(shapes, Arc::clone(&entry));
        Ok(entry)
    }
}

impl ModelState {
    fn fixed_shapes(&self) -> Option<Vec<Vec<usize>>> {
        self.signature.inputs.iter().map(TensorInfo::fixed_shape).collect()
    }

    fn create_entry(
        &self,
        mut prepared: PreparedFunction,
        module_arena: Option<Arc<InternArena>>,
        shapes: &[Vec<usize>],
        pool: &mut ConstantPool,
    ) -> Result<Arc<CacheEntry>, Error> {
        let build_plan = move || {
            prepared.specialize(shapes, &self.options)?;
            pool.release_unshared();
            let plan = compile_plan(&prepared, &self.signature, pool, &self.options);
            plan.inspect_err(|_| pool.release_unshared())
        };
        // SAFETY: the types that are interned for these shapes end up only in `prepared`, which the
        // closure drops. `Plan`, `ConstantPool` and `Error` hold runtime data and strings, but no IR.
        let plan = unsafe { InternArena::new(module_arena).enter(build_plan) }?;
        Ok(Arc::new(CacheEntry { plan: Arc::new(plan), executable: Mutex::default() }))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Model").field(&self.0.signature).finish()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no other thread panicked while it planned this model")
}
