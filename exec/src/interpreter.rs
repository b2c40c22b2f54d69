//! Runs a plan's steps.

use crate::backend::{Backend, Compiled, ExecutionContext, StepFault};
use crate::collect::CollectVec;
use crate::error::{Error, ErrorKind, KernelError};
use crate::interrupt::Interrupt;
use crate::options::{Options, UserKernel};
use crate::plan::{Action, Control, Plan, SourceOp, Step, StepInfo, UserCall};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tosa_runtime::reference::adapter::with_views;
use tosa_runtime::step::{BufferRef, Context};
use tosa_runtime::types::{Call, FaultDetail, KernelFault};

/// Is called after each kernel, with its step, its duration and the arena.
pub(crate) type Observer<'a> = &'a mut dyn FnMut(&StepInfo, Duration, &[u8]);

/// A plan with everything that it needs to run.
pub(crate) struct Executable {
    /// Borrowed from `plan`, and so dropped before it.
    constants: Vec<&'static [u8]>,
    pub plan: Arc<Plan>,
    kernels: Vec<UserKernel>,
    compiled: Option<Box<dyn Compiled>>,
    loop_limit: u64,
    interrupt: Interrupt,
}

impl Executable {
    pub fn new(plan: Arc<Plan>, options: &Options) -> Result<Self, Error> {
        let kernels = plan.user_kernels.iter().map(|name| options.kernels.find(name));
        let kernels = kernels.collect::<Result<_, _>>()?;
        let compiled = match &options.backend {
            Backend::Compiled(compiler) => {
                // SAFETY: the model made the plan, and has not given out a mutable reference to it.
                Some(unsafe { compiler.compile(&plan, options.level, options.loop_limit) }?)
            }
            Backend::Direct | Backend::Reference | Backend::ReferenceKernels => None,
        };
        let constants = plan.constants.iter().map(|constant| {
            // SAFETY: the bytes neither move nor change while `plan` shares them, and no reference
            // to them outlives this struct.
            unsafe { &*std::ptr::from_ref(constant.padded_bytes()) }
        });
        let (loop_limit, interrupt) = (options.loop_limit, options.interrupt.clone());
        Ok(Self {
            constants: constants.collect_vec(),
            plan,
            kernels,
            compiled,
            loop_limit,
            interrupt,
        })
    }

    /// Gives the variables their initial values.
    pub fn reset(&self, context: ExecutionContext<'_>) -> Result<(), Error> {
        self.make_interpreter(context, None).run(&self.plan.reset)
    }

    /// Runs one inference. An observer sees single steps, so it disables the compiled plan.
    pub fn infer(
        &self,
        context: ExecutionContext<'_>,
        observer: Option<Observer<'_>>,
    ) -> Result<(), Error> {
        let (Some(compiled), None) = (&self.compiled, &observer) else {
            return self.make_interpreter(context, observer).run(&self.plan.steps);
        };
        let mut failure = None;
        let result = compiled.run(context, &mut |name, call| {
            let kernel = self.plan.user_kernels.iter().position(|other| other == name);
            let kernel = kernel.expect("the plan lists the kernels that it calls");
            failure = self.kernels[kernel](call).err().map(|cause| (kernel, cause));
            failure.is_none()
        });
        result.map_err(|StepFault { fault, step_index }| {
            let step = self.plan.all_steps().nth(step_index).expect("the fault names a step");
            match failure {
                Some((kernel, source)) => make_kernel_error(&self.plan, kernel, source, &step.info),
                None => make_fault_error(fault, &step.info),
            }
        })
    }

    fn make_interpreter<'a, 'b>(
        &'a self,
        context: ExecutionContext<'a>,
        observer: Option<Observer<'b>>,
    ) -> Interpreter<'a, 'b> {
        context.assert_fits(&self.plan);
        let ExecutionContext { arena, scratch, level, workers } = context;
        let context = Context::new(arena, scratch, &self.constants, level, workers);
        Interpreter {
            executable: self,
            context,
            remaining_iterations: self.loop_limit,
            next_interrupt_check: None,
            observer,
        }
    }
}

struct Interpreter<'a, 'b> {
    executable: &'a Executable,
    context: Context<'a>,
    remaining_iterations: u64,
    next_interrupt_check: Option<Instant>,
    observer: Option<Observer<'b>>,
}

impl Interpreter<'_, '_> {
    fn run(&mut self, steps: &[Step]) -> Result<(), Error> {
        for Step { action, scratch, info } in steps {
            self.context.set_scratch_offset(*scratch);
            let start = self.observer.is_some().then(Instant::now);
            match action {
                Action::Kernel(kernel) => {
                    // SAFETY: the verifier has checked the step against this plan's buffers, and
                    // `assert_fits` that the context holds them.
                    let result = unsafe { kernel.run(&mut self.context) };
                    result.map_err(|fault| make_fault_error(fault, info))?;
                }
                Action::Call(call) => self.call_user_kernel(call, info)?,
                Action::If(control) => {
                    self.run(&control.regions[usize::from(!self.read_condition(control))])?;
                    continue;
                }
                Action::While(control) => {
                    self.run_loop(control, info)?;
                    continue;
                }
            }
            if let Some(start) = start {
                self.observe(info, start.elapsed());
            }
        }
        Ok(())
    }

    fn call_user_kernel(&mut self, call: &UserCall, info: &StepInfo) -> Result<(), Error> {
        let UserCall { kernel, domain, attributes, operands, results } = call;
        let Executable { kernels, plan, .. } = self.executable;
        // SAFETY: the verifier has checked that the results overlap no operand, and the step's
        // scratch has room for the views.
        let result = unsafe {
            with_views(&mut self.context, operands, results, |operands, results| {
                kernels[*kernel](Call { domain, attributes, operands, results })
            })
        };
        result.map_err(|source| make_kernel_error(plan, *kernel, source, info))
    }

    fn run_loop(&mut self, control: &Control, info: &StepInfo) -> Result<(), Error> {
        let [condition, body] = &control.regions;
        self.run(condition)?;
        while self.read_condition(control) {
            let remaining = self.remaining_iterations.checked_sub(1);
            let detail = FaultDetail::LoopLimit { limit: self.executable.loop_limit };
            self.remaining_iterations =
                remaining.ok_or_else(|| make_fault_error(detail.into(), info))?;
            self.executable.interrupt.poll(&mut self.next_interrupt_check)?;
            self.run(body)?;
            self.run(condition)?;
        }
        Ok(())
    }

    fn read_condition(&self, control: &Control) -> bool {
        tosa_runtime::reference::adapter::read_condition(&self.context, control.condition)
    }

    #[cold]
    fn observe(&mut self, info: &StepInfo, elapsed: Duration) {
        let bytes = self.executable.plan.arena_bytes;
        let start = self.context.address(BufferRef::Arena(0), bytes);
        // SAFETY: `address` checks the range, and no kernel runs while the observer reads it.
        let arena = unsafe { std::slice::from_raw_parts(start, bytes) };
        if let Some(observer) = &mut self.observer {
            observer(info, elapsed, arena);
        }
    }
}

#[cold]
fn make_fault_error(KernelFault { detail, op_index }: KernelFault, step: &StepInfo) -> Error {
    let SourceOp { name, location, checked_shape } = &step.checked_ops[op_index];
    let mut element_index = checked_shape.clone();
    if let FaultDetail::Unpredictable { mut element, .. } = detail {
        for size in element_index.iter_mut().rev() {
            (*size, element) = (element % *size, element / *size);
        }
    }
    ErrorKind::Fault {
        fault: detail.kind(),
        detail,
        element_index,
        op: name.clone(),
        step: step.label.clone(),
        offset: location.offset,
    }
    .into()
}

#[cold]
fn make_kernel_error(plan: &Plan, kernel: usize, source: KernelError, step: &StepInfo) -> Error {
    let name = plan.user_kernels[kernel].clone();
    ErrorKind::Kernel { name, source, offset: step.location.offset }.into()
}
