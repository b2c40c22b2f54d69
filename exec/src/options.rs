//! The options of planning and execution.

use crate::backend::Backend;
use crate::binding::TensorKey;
use crate::collect::CollectVec;
use crate::error::{Error, ErrorKind, KernelError};
use crate::feedback::Feedback;
use crate::interrupt::Interrupt;
use crate::storage::guard::GuardPages;
use crate::target::Target;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};
use tosa_runtime::simd::Level;
use tosa_runtime::types::Call;

/// Computes a `tosa.custom` op or a declared function.
pub type UserKernel = Arc<dyn Fn(Call<'_, '_>) -> Result<(), KernelError> + Send + Sync>;

/// The options of a [`Model`](crate::Model) and its sessions.
#[derive(Clone, Debug)]
pub struct Options {
    /// The function to run. By default `main`, or else the only public function with a body.
    pub function: Option<String>,
    /// The maximum number of threads of each session. By default, the number of cores.
    pub threads: usize,
    /// The instruction set of the optimized kernels. By default, the fastest that the CPU supports.
    pub level: Level,
    /// The CPUs that plans are tuned for. By default this machine, with the instruction set `level`.
    pub target: Option<Target>,
    /// The back end that executes the model.
    pub backend: Backend,
    /// The maximum total size in bytes of the constants and one session's arena.
    pub memory_limit: usize,
    /// The maximum total number of `while_loop` iterations in one inference.
    pub loop_limit: u64,
    /// The capacity of the plan cache, which has one entry for each set of input shapes. The least
    /// recently used plan is evicted.
    pub plan_limit: usize,
    /// Whether a run fails wherever a `REQUIRE` condition of the specification does, as on an overflow. See
    /// [`Error::is_unpredictable`]. Empty inputs, and windows that do not fit their input, are then errors too.
    pub strict: bool,
    /// The user kernels.
    pub kernels: UserKernels,
    /// The outputs that become inputs of the next inference.
    pub feedback: Feedback,
    /// The function that can stop a long loop.
    pub interrupt: Interrupt,
    /// For tests on Unix: gives each buffer its own pages, next to an inaccessible one.
    #[doc(hidden)]
    pub guard_pages: Option<GuardPages>,
}

impl Options {
    /// The default of [`Options::memory_limit`]: 16 GiB, or `usize::MAX` if that is less.
    pub const MEMORY_LIMIT: usize = 16_usize.saturating_mul(1 << 30);
    /// The default of [`Options::loop_limit`].
    pub const LOOP_LIMIT: u64 = 10_000_000;
    /// The default of [`Options::plan_limit`].
    pub const PLAN_LIMIT: usize = 256;
    /// The upper bound that [`Options::threads`] is clamped to.
    pub const MAX_THREADS: usize = 1024;

    /// Returns the defaults with this number of [`Options::threads`]. Unlike `default`, it makes no system call.
    pub fn for_threads(threads: usize) -> Self {
        // In a virtual machine, each `cpuid` traps to the hypervisor.
        static HOST_LEVEL: LazyLock<Level> = LazyLock::new(Level::detect);
        Self {
            function: None,
            threads,
            level: *HOST_LEVEL,
            target: None,
            backend: Backend::Direct,
            memory_limit: Self::MEMORY_LIMIT,
            loop_limit: Self::LOOP_LIMIT,
            plan_limit: Self::PLAN_LIMIT,
            strict: false,
            kernels: UserKernels::default(),
            feedback: Feedback::default(),
            interrupt: Interrupt::default(),
            guard_pages: None,
        }
    }

    /// Registers `kernel` for the `tosa.custom` ops and the function declaration called `name`.
    #[must_use]
    pub fn with_kernel(
        mut self,
        name: impl Into<String>,
        kernel: impl Fn(Call<'_, '_>) -> Result<(), KernelError> + Send + Sync + 'static,
    ) -> Self {
        self.kernels.0.insert(name.into(), Arc::new(kernel));
        self
    }

    /// Makes `output` the value of `input` in a session's next inference. Each is a name or an index.
    ///
    /// The two share their memory, so an update of some rows costs only these rows. The input starts as zeros,
    /// with 0 for each dynamic size, and follows the shape of the output.
    #[must_use]
    pub fn with_feedback<'k>(
        mut self,
        output: impl Into<TensorKey<'k>>,
        input: impl Into<TensorKey<'k>>,
    ) -> Self {
        self.feedback.add(output.into(), input.into());
        self
    }

    /// Calls `check` about every 100 ms while an inference is in a `while_loop`, on the thread that runs it. If that
    /// fails, so does the inference, with [`ErrorKind::Interrupted`]. [`Backend::Compiled`] never calls it.
    #[must_use]
    pub fn with_interrupt_check(
        mut self,
        check: impl Fn() -> Result<(), KernelError> + Send + Sync + 'static,
    ) -> Self {
        self.interrupt = Interrupt(Some(Arc::new(check)));
        self
    }

    pub(crate) fn get_target(&self) -> Target {
        self.target.unwrap_or_else(|| Target::detect_host(self.level))
    }

    pub(crate) fn get_thread_count(&self) -> usize {
        self.threads.clamp(1, Self::MAX_THREADS)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::for_threads(std::thread::available_parallelism().map_or(1, usize::from))
    }
}

/// The user kernels by name. [`Options::with_kernel`] adds one.
#[derive(Clone, Default)]
pub struct UserKernels(BTreeMap<String, UserKernel>);

impl UserKernels {
    pub(crate) fn find(&self, name: &str) -> Result<UserKernel, Error> {
        self.0.get(name).cloned().ok_or_else(|| {
            ErrorKind::MissingKernel {
                name: name.to_owned(),
                known: self.0.keys().cloned().collect_vec(),
            }
            .into()
        })
    }
}

impl fmt::Debug for UserKernels {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
