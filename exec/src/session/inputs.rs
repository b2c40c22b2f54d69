//! Writes a session's inputs, and switches to the plan for their shapes.

use super::Session;
use crate::binding::Input;
use crate::error::{Error, ErrorKind};
use crate::interpreter::Executable;
use crate::spec::{TensorInfo, TensorSpec};
use crate::storage::guard::GUARD_BYTES;
use crate::storage::mmap::MappedBuffer;
use crate::tensor::check_length;
use tosa_runtime::threads::Workers;

impl Session {
    /// Validates all `inputs`, switches to the plan for their shapes, and copies them into the arena. A fed-back
    /// input that is not among them keeps its value.
    pub(super) fn write_inputs<'a>(
        &mut self,
        inputs: impl ExactSizeIterator<Item = Input<'a>> + Clone,
    ) -> Result<(), Error> {
        let signature = self.model.signature();
        let required_count = signature.inputs.len() - signature.list_feedback().count();
        if !(required_count..=signature.inputs.len()).contains(&inputs.len()) {
            self.model.check_input_count(inputs.len())?;
        }
        let mut matches_plan = self.executable.is_some();
        self.is_input_set.fill(false);
        for Input { key, view } in inputs.clone() {
            let index = self.model.find_input(key)?;
            if std::mem::replace(&mut self.is_input_set[index], true) {
                let name = self.model.inputs()[index].name.clone();
                return Err(ErrorKind::DuplicateInput { index, name }.into());
            }
            matches_plan &= self.input_specs.get(index).is_some_and(|spec| {
                spec.element == view.element
                    && spec.shape == view.shape
                    && spec.bytes() == view.bytes.len()
            });
        }
        if self
            .is_input_set
            .iter()
            .zip(&signature.feedback)
            .any(|(is_set, source)| !is_set && source.is_none())
        {
            self.model.check_input_count(inputs.len())?;
        }
        if !matches_plan {
            let mut specs = match self.executable {
                Some(_) => self.input_specs.clone(),
                None => signature.inputs.iter().map(get_smallest_spec).collect(),
            };
            for Input { key, view } in inputs.clone() {
                let spec = TensorSpec::from(view);
                check_length(&spec, view.bytes)?;
                specs[self.model.find_input(key)?] = spec;
            }
            self.model.check_inputs(specs.iter())?;
            let is_set = self.is_input_set.clone();
            self.switch_plan(
                &Vec::from_iter(specs.iter().map(|spec| &spec.shape[..])),
                &|index| !is_set[index],
            )?;
        }
        for Input { key, view } in inputs {
            self.input_mut(key).bytes.copy_from_slice(view.bytes);
        }
        Ok(())
    }

    /// Switches to the plan for the current shapes of the inputs, if feedback has changed one.
    pub(super) fn follow_feedback(&mut self) -> Result<(), Error> {
        let Some(plan) = self.plan() else { return Ok(()) };
        let is_unchanged =
            |(input, _): (usize, _)| self.input_specs[input] == plan.inputs[input].spec;
        if self.model.signature().list_feedback().all(is_unchanged) {
            return Ok(());
        }
        let specs = self.input_specs.clone();
        self.switch_plan(&Vec::from_iter(specs.iter().map(|spec| &spec.shape[..])), &|_| true)
    }

    /// Gives each fed-back input the shape of its output, whose memory it shares.
    pub(super) fn advance_feedback(&mut self) {
        let Some(Executable { plan, .. }) = self.executable.as_deref() else { return };
        for (input, output) in self.model.signature().list_feedback() {
            self.input_specs[input].shape.clone_from(&plan.outputs[output].spec.shape);
        }
    }

    /// Zeroes each fed-back input, and gives it the size 0 along each axis that an inference changes.
    pub(super) fn reset_feedback(&mut self) {
        let Some(Executable { plan, .. }) = self.executable.as_deref() else { return };
        for (input, output) in self.model.signature().list_feedback() {
            let (old, new, spec) =
                (&plan.inputs[input], &plan.outputs[output], &mut self.input_specs[input]);
            let sizes = old.spec.shape.iter().zip(&new.spec.shape);
            spec.shape = sizes.map(|(old, new)| if old == new { *old } else { 0 }).collect();
            self.arena[old.offset..][..spec.bytes()].fill(0);
        }
    }

    /// Switches to the plan for `shapes`. Preserves the variables and the inputs that `is_kept` selects, whose
    /// shapes must be the current ones, and zeroes the other inputs.
    pub(super) fn switch_plan(
        &mut self,
        shapes: &[&[usize]],
        is_kept: &dyn Fn(usize) -> bool,
    ) -> Result<(), Error> {
        let executable = self.model.get_executable(shapes)?;
        let plan = &executable.plan;
        self.set_guarded(false);
        let scratch_bytes = plan.scratch_bytes.saturating_mul(self.pool.count() - 1);
        if self.scratch.len() < scratch_bytes {
            self.scratch = MappedBuffer::zeroed(scratch_bytes)?;
        }
        let old_plan = self.plan().cloned();
        let mut new_arena = None;
        if self.arena.len() < plan.arena_bytes {
            // Geometric growth, so that a shape that grows with each inference rarely needs a new arena.
            new_arena = Some(MappedBuffer::zeroed(plan.arena_bytes.max(self.arena.len() / 2 * 3))?);
        }

        // An input that moves can overwrite another, so all are read before any is written.
        let mut contents = Vec::new();
        for (index, (old, new)) in
            old_plan.iter().flat_map(|old| old.inputs.iter().zip(&plan.inputs)).enumerate()
        {
            if !is_kept(index) {
                contents.push((new, None));
            } else if old.offset != new.offset || new_arena.is_some() {
                contents.push((new, Some(self.arena[old.offset..][..new.spec.bytes()].to_vec())));
            }
        }
        if let Some(mut arena) = new_arena {
            let byte_count =
                old_plan.as_ref().map_or(0, |old| old.state_bytes.min(plan.state_bytes));
            arena[..byte_count].copy_from_slice(&self.arena[..byte_count]);
            self.arena = arena;
        }
        for (input, content) in contents {
            let bytes = &mut self.arena[input.offset..][..input.spec.bytes()];
            match content {
                Some(content) => bytes.copy_from_slice(&content),
                None => bytes.fill(0),
            }
        }
        self.input_specs = plan.inputs.iter().map(|input| input.spec.clone()).collect();
        self.executable = Some(executable);
        self.set_guarded(true);
        if old_plan.is_none() { self.reset_variables() } else { Ok(()) }
    }

    /// Makes the current plan's guard pages inaccessible, or accessible again.
    fn set_guarded(&mut self, is_guarded: bool) {
        if let Some(Executable { plan, .. }) = self.executable.as_deref()
            && !plan.guard_offsets.is_empty()
        {
            self.arena.set_guarded(plan.guard_offsets.iter().copied(), is_guarded);
            let scratch_ends = (1..self.pool.count()).map(|worker| worker * plan.scratch_bytes);
            self.scratch.set_guarded(scratch_ends.map(|end| end - GUARD_BYTES), is_guarded);
        }
    }
}

/// Returns the type of `input`, with 0 for each dynamic size. An unranked input is an empty vector.
fn get_smallest_spec(input: &TensorInfo) -> TensorSpec {
    let sizes = input.shape.as_deref().unwrap_or(&[None]);
    TensorSpec {
        element: input.element,
        shape: sizes.iter().map(|size| size.unwrap_or(0)).collect(),
    }
}
