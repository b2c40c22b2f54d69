//! Builds the buffers and the ops of a function.

use super::function::{Buffer, Storage};
use super::metadata::StepMetadata;
use super::op::{CopyKernel, LirKind, LirOp};
use super::view::{BufferId, Int8Encoding, View};
use crate::analysis::constant::ConstantView;
use crate::analysis::layout::Layout;
use crate::error::{Error, ErrorKind};
use crate::storage::constant_cache::{CachedConstant, ConstantCache, ConstantKey};
use crate::storage::constant_pool::ConstantPool;
use crate::target::Target;
use foldhash::HashMap;

/// A smaller constant is read about as fast as its key is built.
const MIN_CACHED_BYTES: usize = 1 << 10;

/// Collects ops in execution order.
pub(crate) struct Builder<'a> {
    pub target: &'a Target,
    pool: &'a mut ConstantPool,
    memory_limit: usize,
    buffers: Vec<Buffer>,
    /// The buffer of each index of the pool that is in use.
    constant_buffers: HashMap<usize, BufferId>,
    /// The ops of the innermost open region.
    ops: Vec<LirOp>,
    /// Why the first constant could not be created. Lowering continues, and `take_buffers` reports it.
    error: Option<Error>,
}

impl<'a> Builder<'a> {
    pub fn new(target: &'a Target, pool: &'a mut ConstantPool, memory_limit: usize) -> Self {
        let (buffers, constant_buffers, ops) = Default::default();
        Self { target, pool, memory_limit, buffers, constant_buffers, ops, error: None }
    }

    /// Returns the buffers, or the error of the first constant that could not be created.
    pub fn take_buffers(&mut self) -> Result<Vec<Buffer>, Error> {
        self.error.take().map_or(Ok(std::mem::take(&mut self.buffers)), Err)
    }

    pub fn buffer(&self, id: BufferId) -> Buffer {
        self.buffers[id.0]
    }

    pub fn add_buffer(&mut self, storage: Storage, byte_count: usize) -> BufferId {
        self.buffers.push(Buffer { storage, byte_count });
        BufferId(self.buffers.len() - 1)
    }

    /// Sets the size of a buffer that no longer holds a whole tensor.
    pub fn resize_buffer(&mut self, id: BufferId, byte_count: usize) {
        self.buffers[id.0].byte_count = byte_count;
    }

    /// Returns a view of a new arena buffer that `layout` fills without gaps.
    pub fn allocate(&mut self, layout: Layout, encoding: Int8Encoding) -> View {
        View { buffer: self.add_buffer(Storage::Arena, layout.byte_count()), layout, encoding }
    }

    /// Returns a view of a constant that `fill` writes into zeroed, 64-byte aligned memory. Equal contents
    /// share a buffer. After an error, such as the memory limit, `fill` is no longer called.
    fn try_add_constant(
        &mut self,
        layout: Layout,
        fill: impl FnOnce(&mut [u8]) -> Result<(), Error>,
    ) -> View {
        let (byte_count, limit) = (layout.byte_count(), self.memory_limit);
        let needed = self.pool.total_bytes().saturating_add(byte_count);
        if self.error.is_none() {
            let mut fill_result = Ok(());
            let index = match needed > limit {
                true => Err(ErrorKind::MemoryLimit { needed, limit }.into()),
                false => self.pool.add(byte_count, |bytes| fill_result = fill(bytes)),
            };
            match fill_result.and(index) {
                Ok(index) => return View::new(self.get_constant_buffer(index, byte_count), layout),
                Err(error) => self.error = Some(error),
            }
        }
        self.allocate(layout, Int8Encoding::Signed)
    }

    pub fn cache_mut(&mut self) -> &mut ConstantCache {
        &mut self.pool.cache
    }

    /// As [`Builder::try_add_constant`], but reuses the constant that an earlier plan has added with `key`. Also
    /// returns the summary that `fill` returns.
    pub fn add_cached_constant(
        &mut self,
        key: Option<ConstantKey>,
        layout: Layout,
        fill: &dyn Fn(&mut [u8]) -> Result<u32, Error>,
    ) -> (View, u32) {
        let key = key.map(|key| key.with(layout.byte_count()));
        if let Some(&CachedConstant { index, summary }) =
            key.as_ref().and_then(|key| self.pool.cache.constants.get(key))
        {
            return (
                View::new(self.get_constant_buffer(index, layout.byte_count()), layout),
                summary,
            );
        }
        let mut summary = 0;
        let view =
            self.try_add_constant(layout, |bytes| fill(bytes).map(|result| summary = result));
        if let (Some(key), Storage::Constant(index)) = (key, self.buffer(view.buffer).storage) {
            self.pool.cache.constants.insert(key, CachedConstant { index, summary });
        }
        (view, summary)
    }

    /// Returns a view with this `layout` of the elements of `constant`, stored in row-major order.
    pub fn store_elements(&mut self, constant: &ConstantView<'_>, layout: Layout) -> View {
        let is_large = layout.byte_count() >= MIN_CACHED_BYTES;
        let key = is_large.then(|| constant.get_key(&self.pool.cache)).flatten();
        self.add_cached_constant(key, layout, &|bytes| constant.read_into(bytes).map(|()| 0)).0
    }

    /// As [`Builder::try_add_constant`], for `count` items that `fill` cannot fail to write.
    pub fn add_constant<T: bytemuck::Pod>(
        &mut self,
        count: usize,
        fill: impl FnOnce(&mut [T]),
    ) -> View {
        self.try_add_constant(Layout::dense(&[count * size_of::<T>()], 1), |bytes| {
            fill(bytemuck::cast_slice_mut(bytes));
            Ok(())
        })
    }

    /// Returns a view of a constant copy of `items`.
    pub fn store_constant<T: bytemuck::Pod>(&mut self, items: &[T]) -> View {
        self.add_constant(items.len(), |constant| constant.copy_from_slice(items))
    }

    fn get_constant_buffer(&mut self, index: usize, byte_count: usize) -> BufferId {
        *self.constant_buffers.entry(index).or_insert_with(|| {
            self.buffers.push(Buffer { storage: Storage::Constant(index), byte_count });
            BufferId(self.buffers.len() - 1)
        })
    }

    /// Appends an op that runs on one thread.
    pub fn push(&mut self, kind: LirKind, metadata: StepMetadata) {
        self.push_parallel(kind, 0, metadata);
    }

    /// Appends an op that uses threads if its estimated `cycles` justify them and no task can read what
    /// another writes.
    pub fn push_parallel(&mut self, kind: LirKind, cycles: usize, metadata: StepMetadata) {
        let is_parallel = self.target.is_worth_threads(cycles) && !kind.overreads_own_output();
        self.ops.push(LirOp { kind, is_parallel, metadata });
    }

    /// Appends a copy between two dense views.
    pub fn push_contiguous_copy(&mut self, input: View, output: View, metadata: StepMetadata) {
        self.push(LirKind::Copy { kernel: CopyKernel::Contiguous, input, output }, metadata);
    }

    /// Continues with the list `ops`, and returns the list that was being built.
    pub fn replace_ops(&mut self, ops: Vec<LirOp>) -> Vec<LirOp> {
        std::mem::replace(&mut self.ops, ops)
    }
}
