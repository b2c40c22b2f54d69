//! The C interface between a session and a compiled plan, which another `rustc` may have built.
//!
//! This file is compiled into both. The session calls the library's [`open`] and [`run`].

use core::ffi::c_void;
use std::sync::OnceLock;
use tosa_runtime::simd::Level;
use tosa_runtime::standalone::network::Network;
use tosa_runtime::standalone::run::RunContext;
use tosa_runtime::step::{Context, OVERREAD_BYTES};
use tosa_runtime::threads::Workers;
use tosa_runtime::types::{Call, ElementType, KernelFault, View, ViewMut};

/// A slice with a C layout.
#[repr(C)]
pub struct Span<T> {
    start: *mut T,
    length: usize,
}

impl<T> Span<T> {
    pub fn new(items: &[T]) -> Self {
        Self { start: items.as_ptr().cast_mut(), length: items.len() }
    }

    pub fn new_mut(items: &mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), length: items.len() }
    }

    /// # Safety
    ///
    /// The original slice must be valid, and not be mutated, for `'a`.
    pub unsafe fn get<'a>(&self) -> &'a [T] {
        // SAFETY: `start` and `length` describe a slice that is valid for `'a`.
        unsafe { core::slice::from_raw_parts(self.start, self.length) }
    }

    /// # Safety
    ///
    /// The span must come from `new_mut`. Its slice must be valid, and have no other reference, for `'a`.
    pub unsafe fn get_mut<'a>(&self) -> &'a mut [T] {
        // SAFETY: `start` and `length` describe a mutable slice that is exclusively borrowed for `'a`.
        unsafe { core::slice::from_raw_parts_mut(self.start, self.length) }
    }
}

#[repr(C)]
pub struct RawTensor {
    pub element: ElementType,
    pub shape: Span<usize>,
    pub bytes: Span<u8>,
}

#[repr(C)]
pub struct UserCall {
    pub name: Span<u8>,
    pub domain: Span<u8>,
    pub attributes: Span<u8>,
    pub operands: Span<RawTensor>,
    pub results: Span<RawTensor>,
}

pub type Task = unsafe extern "C" fn(work: *const c_void, task: usize, worker: usize);

/// The resources of one inference. The first argument of `split` is `workers`, and that of `call` is
/// `user`.
#[repr(C)]
pub struct Host {
    pub arena: Span<u8>,
    pub scratch: Span<u8>,
    pub worker_count: usize,
    pub workers: *const c_void,
    pub split: unsafe extern "C" fn(*const c_void, task_count: usize, Task, work: *const c_void),
    pub user: *mut c_void,
    pub call: unsafe extern "C" fn(*mut c_void, &UserCall) -> bool,
}

#[repr(C)]
pub enum Status {
    Success,
    Failure { fault: KernelFault, step_index: usize },
}

/// The instruction set and the constants that were passed to [`open`].
static STATE: OnceLock<(Level, Vec<&[u8]>)> = OnceLock::new();

/// Stores the session's copy of the constants, which is on huge pages. Returns false if it differs
/// from the network's copy, or the CPU lacks the instruction set named `level`.
///
/// # Safety
///
/// All spans must be valid for reads, and each constant must stay valid while the library is loaded.
pub unsafe fn open(network: &Network, level: Span<u8>, constants: Span<Span<u8>>) -> bool {
    // SAFETY: the spans are valid during this call, and each constant for as long as `STATE` exists.
    let (name, constants) =
        unsafe { (level.get(), constants.get().iter().map(|span| span.get()).collect::<Vec<_>>()) };
    let strip_padding = |constant: &&'static [u8]| &constant[..constant.len() - OVERREAD_BYTES];
    let constants_match =
        constants.iter().map(strip_padding).eq(network.parts().constants.iter().map(strip_padding));
    let level = Level::available().find(|level| level.name().as_bytes() == name);
    constants_match && level.is_some_and(|level| STATE.set((level, constants)).is_ok())
}

/// Runs one inference.
///
/// # Safety
///
/// `open` must have returned true. `host.arena` and `host.scratch` must be exclusively borrowed, and
/// have the sizes and alignment that the plan of `network` requires for `host.worker_count` workers.
pub unsafe fn run(network: &Network, host: &Host) -> Status {
    let (level, constants) = STATE.get().expect("the library was opened");
    let mut dispatch = |name: &str, call: Call<'_, '_>| host.dispatch(name, call);
    // SAFETY: both buffers are exclusively borrowed and fit the plan, and `open` checked the constants.
    let mut run = unsafe {
        let context =
            Context::new(host.arena.get_mut(), host.scratch.get_mut(), constants, *level, host);
        RunContext::new(context, &mut dispatch, network.parts().loop_limit)
    };
    match (network.parts().infer)(&mut run) {
        Ok(()) => Status::Success,
        Err(error) => Status::Failure {
            fault: KernelFault { detail: error.detail, op_index: error.op_index },
            step_index: error.step,
        },
    }
}

impl Host {
    fn dispatch(&self, name: &str, call: Call<'_, '_>) -> Result<(), &'static str> {
        let operand = |view: &View<'_>| RawTensor {
            element: view.element,
            shape: Span::new(view.shape),
            bytes: Span::new(view.bytes),
        };
        let result = |view: &mut ViewMut<'_>| RawTensor {
            element: view.element,
            shape: Span::new(view.shape),
            bytes: Span::new_mut(view.bytes),
        };
        let operands: Vec<_> = call.operands.iter().map(operand).collect();
        let results: Vec<_> = call.results.iter_mut().map(result).collect();
        let call = UserCall {
            name: Span::new(name.as_bytes()),
            domain: Span::new(call.domain.as_bytes()),
            attributes: Span::new(call.attributes),
            operands: Span::new(&operands),
            results: Span::new(&results),
        };
        // SAFETY: `self.user` is the argument that `self.call` expects, and the spans outlive the call.
        if unsafe { (self.call)(self.user, &call) } { Ok(()) } else { Err("") }
    }
}

// SAFETY: both methods forward to the session's `Workers`, which satisfies the same contract.
unsafe impl Workers for Host {
    fn count(&self) -> usize {
        self.worker_count
    }

    fn split(&self, task_count: usize, work: &(dyn Fn(usize, usize) + Sync)) {
        /// # Safety
        ///
        /// `work` must point to the argument `work` of a call of `split` that has not returned.
        unsafe extern "C" fn run_task(work: *const c_void, task: usize, worker: usize) {
            // SAFETY: `work` points to a live reference of this type.
            unsafe { (*work.cast::<&(dyn Fn(usize, usize) + Sync)>())(task, worker) }
        }
        // SAFETY: `self.split` expects `self.workers`, and calls `run_task` only before it returns.
        unsafe { (self.split)(self.workers, task_count, run_task, (&raw const work).cast()) }
    }
}
