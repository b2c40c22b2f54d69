//! Loads a compiled plan, and calls it.

use super::bridge::{Host, RawTensor, Span, Status, Task, UserCall};
use super::error::JitError;
use libloading::Library;
use std::ffi::c_void;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use tosa_exec::plan::Plan;
use tosa_exec::{Compiled, Dispatch, ExecutionContext, StepFault};
use tosa_runtime::simd::Level;
use tosa_runtime::threads::Workers;
use tosa_runtime::types::{Call, View, ViewMut};

type OpenFn = unsafe extern "C" fn(Span<u8>, Span<Span<u8>>) -> bool;
type RunFn = unsafe extern "C" fn(&Host) -> Status;

pub(super) struct LoadedPlan {
    run: RunFn,
    _library: Library,
    /// Declared after `_library`, which reads the plan's constants and must be dropped first.
    plan: Arc<Plan>,
}

impl LoadedPlan {
    /// Loads the library that was just built from `plan`.
    pub fn open(path: &Path, plan: &Arc<Plan>, level: Level) -> Result<Self, JitError> {
        let constants: Vec<_> =
            plan.constants.iter().map(|constant| Span::new(constant.padded_bytes())).collect();
        // SAFETY: `entry_points.rs.in` defines both symbols with these types. The spans are valid during
        // the call, and `Self` keeps the constants alive until the library is unloaded.
        unsafe {
            let library = Library::new(path)?;
            let (open, run) =
                (*library.get::<OpenFn>(b"tosa_open")?, *library.get::<RunFn>(b"tosa_run")?);
            if !open(Span::new(level.name().as_bytes()), Span::new(&constants)) {
                return Err(JitError::Mismatch);
            }
            Ok(Self { run, _library: library, plan: Arc::clone(plan) })
        }
    }
}

impl Compiled for LoadedPlan {
    fn run(&self, machine: ExecutionContext<'_>, mut user: Dispatch<'_>) -> Result<(), StepFault> {
        machine.assert_fits(&self.plan);
        let host = Host {
            arena: Span::new_mut(machine.arena),
            scratch: Span::new_mut(machine.scratch),
            worker_count: machine.workers.count(),
            workers: (&raw const machine.workers).cast(),
            split: split_tasks,
            user: (&raw mut user).cast(),
            call: call_user_kernel,
        };
        // SAFETY: the library was opened, and the machine fits the plan that it was built from.
        match unsafe { (self.run)(&host) } {
            Status::Success => Ok(()),
            Status::Failure { fault, step_index } => Err(StepFault { fault, step_index }),
        }
    }
}

/// # Safety
///
/// `workers` must be [`Host::workers`], and `task(work, ..)` must be safe to call from any thread.
unsafe extern "C" fn split_tasks(
    workers: *const c_void,
    task_count: usize,
    task: Task,
    work: *const c_void,
) {
    let work = AtomicPtr::new(work.cast_mut());
    // SAFETY: `Host::workers` points to a `&dyn Workers`, and all calls of `task` end before this returns.
    unsafe {
        (*workers.cast::<&dyn Workers>())
            .split(task_count, &|index, worker| task(work.load(Relaxed), index, worker))
    }
}

/// # Safety
///
/// `user` must be [`Host::user`]. The spans of `call` must be valid, the results exclusively borrowed,
/// and the name and the domain UTF-8.
unsafe extern "C" fn call_user_kernel(user: *mut c_void, call: &UserCall) -> bool {
    // SAFETY: `Host::user` points to a `Dispatch`. Each span is converted once, and no reference
    // outlives this call.
    unsafe {
        let operand = |tensor: &RawTensor| View {
            element: tensor.element,
            shape: tensor.shape.get(),
            bytes: tensor.bytes.get(),
        };
        let result = |tensor: &RawTensor| ViewMut {
            element: tensor.element,
            shape: tensor.shape.get(),
            bytes: tensor.bytes.get_mut(),
        };
        let operands = &call.operands.get().iter().map(operand).collect::<Vec<_>>();
        let results = &mut call.results.get().iter().map(result).collect::<Vec<_>>();
        let (name, domain) = (
            str::from_utf8_unchecked(call.name.get()),
            str::from_utf8_unchecked(call.domain.get()),
        );
        let attributes = call.attributes.get();
        (*user.cast::<Dispatch<'_>>())(name, Call { domain, attributes, operands, results })
    }
}
