//! Cache blocking and task sizes of an indirect GEMM.

use crate::microkernel::PANEL_BYTES;
use crate::microkernel::config::MAX_MR;

/// The most output pixels of a task.
pub const MAX_BLOCK_PIXELS: usize = 256;

/// The block sizes along M, N and K.
#[derive(Clone, Copy)]
pub struct Blocking {
    /// MC, at most [`MAX_BLOCK_PIXELS`].
    pub pixels_per_task: usize,
    /// NC, in panels.
    pub panels_per_task: usize,
    /// KC, in segments. Unless the microkernel is a GEMM, it must cover the whole window.
    pub segments_per_block: usize,
    /// Whether each K block prefetches the weights of the next.
    pub prefetches_weights: bool,
}

impl_to_rust! {
    Blocking {
        pixels_per_task, panels_per_task, segments_per_block, prefetches_weights,
    }
}

impl Blocking {
    /// Shrinks the tasks until each worker has at least `min_tasks_per_worker`. It divides the pixels
    /// evenly before it divides the panels, because a worker then finds most inputs in its own cache.
    pub(super) fn subdivide(
        self,
        worker_count: usize,
        min_tasks_per_worker: usize,
        image_count: usize,
        pixel_count: usize,
        panel_count: usize,
    ) -> Self {
        let blocks = pixel_count.div_ceil(self.pixels_per_task);
        if worker_count == 1 || image_count * blocks >= 8 * worker_count {
            return self;
        }
        let divides_pixels =
            pixel_count >= 20 * worker_count && !image_count.is_multiple_of(worker_count);
        let blocks = if divides_pixels { blocks.next_multiple_of(worker_count) } else { blocks };
        let task_count = match (image_count * blocks) % worker_count {
            0 => min_tasks_per_worker * worker_count,
            _ => 8 * worker_count,
        };
        let max_panels = panel_count.div_ceil(task_count.div_ceil(image_count * blocks));
        Self {
            pixels_per_task: pixel_count.div_ceil(blocks),
            panels_per_task: self.panels_per_task.min(max_panels),
            ..self
        }
    }

    /// The scratch that holds a task's accumulators between K blocks, with rows for a partial last tile.
    pub(crate) fn spill_bytes(self) -> usize {
        (self.pixels_per_task + MAX_MR) * PANEL_BYTES
    }
}
