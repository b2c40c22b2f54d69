//! The declaration of the memory that an op reads or writes through one view.

use super::view::View;
use crate::analysis::layout::Layout;
use crate::analysis::overlap::layouts_overlap;

/// One operand or result of an op.
pub(crate) struct Access {
    /// The operand's name in printed LIR and in the verifier's messages.
    pub role: &'static str,
    pub view: View,
    pub is_write: bool,
    /// The bytes that the kernel may load, and discard, after each row, or after each element if rows
    /// are not contiguous.
    pub overread: usize,
    /// Whether the op's output may be this very view.
    pub allows_in_place: bool,
}

impl Access {
    pub(super) fn read(role: &'static str, view: &View, overread: usize) -> Self {
        Self { role, view: view.clone(), is_write: false, overread, allows_in_place: false }
    }

    pub(super) fn write(view: &View) -> Self {
        Self { is_write: true, ..Self::read("output", view, 0) }
    }

    /// Returns the layout of the over-read bytes alone, if there are any.
    pub fn get_overread_layout(&self) -> Option<Layout> {
        let mut rows = (self.overread > 0).then(|| self.view.layout.remove_broadcast())?;
        let is_row = rows.rank() > 0 && rows.has_contiguous_rows();
        rows.offset += rows.element_size * if is_row { rows.pop_axis().0 } else { 1 };
        rows.element_size = self.overread;
        Some(rows)
    }

    /// Returns true if an over-read would reach `output`, were both in one buffer.
    pub(super) fn overreads_into(&self, output: &Access) -> bool {
        self.get_overread_layout().is_some_and(|bytes| layouts_overlap(&bytes, &output.view.layout))
    }
}
