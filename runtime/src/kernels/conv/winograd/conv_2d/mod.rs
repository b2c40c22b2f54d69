//! F(4x4, 3x3), which needs a quarter of the multiplications of direct convolution. Input channels that are
//! zero in a whole block of tiles, as many are after a ReLU, are left out of the GEMMs.

mod input;
mod output;
pub(super) mod params;

use crate::kernels::conv::winograd::conv_2d::input::{find_outliers, transform_input_tiles};
use crate::kernels::conv::winograd::conv_2d::output::store_output_tiles;
use crate::kernels::conv::winograd::conv_2d::params::{Winograd, WinogradJob};
use crate::kernels::conv::winograd::products::{
    BatchedGemm, FILTER_BYTES, KC, PRODUCT_BYTES, QUAD,
};
use crate::kernels::conv::winograd::tasks::balance_tiles;
use crate::kernels::conv::winograd::transforms::POINTS;
use crate::microkernel::{PANEL_BYTES, PANEL_VECTORS};
use crate::simd::vector::{LANES, VECTOR_BYTES, Vector};
use crate::step::job::{Job, run_tasks};
use crate::step::strided::unravel_index;
use crate::step::{Context, Kernel};
use crate::types::KernelFault;

/// The fewest output vectors of a task. It divides a panel, so no GEMM crosses one.
const MIN_TASK_VECTORS: usize = 2;

impl Kernel for Winograd {
    fn scratch_bytes(&self) -> usize {
        self.channel_list_offset() + (self.input_channels + KC) * size_of::<u32>()
    }

    unsafe fn run(&self, context: &mut Context<'_>) -> Result<(), KernelFault> {
        let tile_count = self.tile_grid().iter().product::<usize>();
        let tile_blocks = tile_count.div_ceil(self.tiles_per_task);
        // Tasks that share tiles each transform them, so the channels are divided only for idle workers.
        let worker_count = if self.is_parallel { context.workers.count() } else { 1 };
        let vector_count = self.output_channels.div_ceil(LANES);
        let mut vectors_per_task = vector_count.div_ceil(worker_count.div_ceil(tile_blocks));
        vectors_per_task =
            vectors_per_task.next_multiple_of(if vectors_per_task > MIN_TASK_VECTORS {
                PANEL_VECTORS
            } else {
                MIN_TASK_VECTORS
            });
        let channel_blocks = vector_count.div_ceil(vectors_per_task);
        let tiles_per_task =
            balance_tiles(tile_count, self.tiles_per_task, QUAD, channel_blocks, worker_count);
        let tile_blocks = tile_count.div_ceil(tiles_per_task);
        let job = WinogradJob {
            step: self,
            input: self.input.resolve(context),
            weights: context.address(self.weights, 0),
            transformed_weights: self
                .transformed_weights
                .map(|buffer| context.address::<u8>(buffer, 0).cast_const()),
            channel_params: context.address(self.channel_params, 0),
            residual: self.residual.map(|residual| residual.resolve(context).cast_const()),
            output: self.output.resolve(context),
            task_grid: [tile_blocks, channel_blocks],
            tiles_per_task,
            vectors_per_task,
        };
        // SAFETY: `job` is this step, resolved in the context that it is valid for.
        unsafe { run_tasks(context, &job, tile_blocks * channel_blocks, self.is_parallel) };
        Ok(())
    }
}

// SAFETY: each task writes its own tiles and channels of the output.
unsafe impl Job for WinogradJob<'_> {
    #[inline(always)]
    unsafe fn run<V: Vector>(&self, task: usize, scratch: *mut u8) {
        let Winograd { input_channels, output_channels, .. } = *self.step;
        let tiles_per_task = self.tiles_per_task;
        let [tile_block, channel_block] = unravel_index(task, self.task_grid);
        let tile_count = self.step.tile_grid().iter().product::<usize>();
        let tiles = tile_block * tiles_per_task..tile_count.min((tile_block + 1) * tiles_per_task);
        let output_vectors = output_channels.div_ceil(LANES);
        let end_vector = output_vectors.min((channel_block + 1) * self.vectors_per_task);
        let vectors_per_gemm = if self.transformed_weights.is_some() { PANEL_VECTORS } else { 1 };
        let products = scratch.wrapping_add(self.step.products_offset());
        let channels = scratch.wrapping_add(self.step.channel_list_offset()).cast::<u32>();
        // SAFETY: `tiles` and the vectors are clipped to the step, `scratch_bytes` covers the three buffers,
        // and `input_strides` gives the layout that each form of weights needs.
        unsafe {
            // The products are not yet written, and have more than a vector for each tile.
            let energies = products.cast::<V>();
            let active_count =
                transform_input_tiles(self, tiles.clone(), scratch, channels, energies);
            let outlier_mask = find_outliers(self, tiles.clone(), energies);
            // The trailing entries prefetch the filters of the next 16 output channels.
            (0..KC).for_each(|k| {
                channels.add(active_count + k).write(*channels.add(k) + input_channels as u32)
            });
            let gemm = BatchedGemm {
                inputs: scratch,
                input_strides: self.step.input_strides(),
                channel_count: input_channels,
                channels: core::slice::from_raw_parts(channels, active_count + KC),
                tile_count: tiles.len(),
                products,
                product_tile_stride: self.step.product_tile_stride(),
                product_vector_stride: PRODUCT_BYTES,
            };
            let mut vector = channel_block * self.vectors_per_task;
            while vector < end_vector {
                let vector_count = vectors_per_gemm.min(end_vector - vector);
                match self.transformed_weights {
                    Some(weights) if output_channels <= LANES => {
                        if const { V::REGISTER_COUNT >= 32 } {
                            gemm.multiply_kr2::<V, 8>(weights)
                        } else {
                            gemm.multiply_kr2::<V, 2>(weights)
                        }
                    }
                    Some(weights) => {
                        let panel_stride = POINTS * POINTS * input_channels * PANEL_BYTES;
                        let (panel, column) = (vector / PANEL_VECTORS, vector % PANEL_VECTORS);
                        let weights = weights.add(panel * panel_stride + column * VECTOR_BYTES);
                        let row_stride = PANEL_BYTES
                            .min((output_vectors - panel * PANEL_VECTORS) * VECTOR_BYTES);
                        gemm.multiply_transformed::<V>(
                            weights,
                            row_stride,
                            POINTS * POINTS,
                            vector_count,
                        );
                    }
                    None => gemm.multiply_untransformed::<V>(
                        self.weights.add(vector * input_channels * FILTER_BYTES),
                    ),
                }
                store_output_tiles::<V>(
                    self,
                    tiles.clone(),
                    vector..vector + vector_count,
                    products,
                    outlier_mask,
                );
                vector += vector_count;
            }
        }
    }
}
