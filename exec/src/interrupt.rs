//! Lets the user stop an inference that is in a long loop.

use crate::error::{Error, ErrorKind, KernelError};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

const CHECK_INTERVAL: Duration = Duration::from_millis(100);

type Check = dyn Fn() -> Result<(), KernelError> + Send + Sync;

/// The optional function that [`Options::with_interrupt_check`](crate::Options::with_interrupt_check) sets.
#[derive(Clone, Default)]
pub struct Interrupt(pub(crate) Option<Arc<Check>>);

impl Interrupt {
    /// Calls the function if `next_check` has passed, and schedules the next call. An inference starts with `None`.
    #[inline]
    pub(crate) fn poll(&self, next_check: &mut Option<Instant>) -> Result<(), Error> {
        let Some(check) = &self.0 else { return Ok(()) };
        let now = Instant::now();
        if now >= *next_check.get_or_insert_with(|| now + CHECK_INTERVAL) {
            check().map_err(|source| ErrorKind::Interrupted { source })?;
            *next_check = None;
        }
        Ok(())
    }
}

impl fmt::Debug for Interrupt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Interrupt").field("is_set", &self.0.is_some()).finish()
    }
}
