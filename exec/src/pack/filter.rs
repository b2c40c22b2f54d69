//! The constant weights of an op, indexed alike for every op and in whatever order the program has them.

use crate::analysis::constant::ConstantView;
use crate::analysis::layout::Layout;
use crate::error::Error;
use bytemuck::Pod;
use std::ops::Range;
use tosa_dialect::OpKind;
use tosa_runtime::packing::MatrixGather;
use tosa_runtime::simd::vector::LANES;

/// Weights by image, output channel, tap and input channel. Only a matrix product has several images.
pub(crate) struct Filter<T> {
    pub values: Vec<T>,
    pub image_count: usize,
    pub output_channels: usize,
    pub tap_count: usize,
    pub input_channels: usize,
    // The strides, in elements.
    image_stride: usize,
    output_stride: usize,
    tap_stride: usize,
    input_stride: usize,
}

impl<T: Pod> Filter<T> {
    /// One `weight` for every tap of a depthwise filter.
    pub fn uniform(weight: T, output_channels: usize, tap_count: usize) -> Self {
        let layout =
            Layout::dense(&[], size_of::<T>()).broadcast(&[1, output_channels, tap_count, 1]);
        Self::new(vec![weight], &layout)
    }

    /// Reads the `weights` of an op of this `kind`. Those of another size than `T` go through `convert`.
    pub fn read(
        kind: OpKind,
        weights: &ConstantView<'_>,
        convert: fn(f64) -> T,
    ) -> Result<Self, Error> {
        if weights.element.size() == size_of::<T>()
            && let Some(layout) = to_filter_axes(kind, &weights.layout)
        {
            return Ok(Self::new(weights.read_extent()?, &layout));
        }
        let layout = to_filter_axes(kind, &Layout::dense(&weights.layout.shape, size_of::<T>()));
        let values = weights.read_numbers()?.into_iter().map(convert).collect();
        Ok(Self::new(values, &layout.expect("dense weights take any shape")))
    }

    fn new(values: Vec<T>, layout: &Layout) -> Self {
        let [image_count, output_channels, tap_count, input_channels] = layout.leading_shape();
        let [image_stride, output_stride, tap_stride, input_stride] =
            std::array::from_fn(|axis| layout.strides[axis] / size_of::<T>());
        Self {
            values,
            image_count,
            output_channels,
            tap_count,
            input_channels,
            image_stride,
            output_stride,
            tap_stride,
            input_stride,
        }
    }

    /// Returns the index in `values` of an output channel's first weight. Merged pixels repeat the channels.
    pub fn get_channel_start(&self, image: usize, channel: usize) -> usize {
        image * self.image_stride + channel % self.output_channels * self.output_stride
    }

    /// Returns the distance from there to the weight of one tap and input channel.
    pub fn get_offset(&self, tap: usize, input_channel: usize) -> usize {
        tap * self.tap_stride + input_channel * self.input_stride
    }

    /// Returns that distance for each input channel of `tap`.
    pub fn list_tap_offsets(&self, tap: usize) -> impl Iterator<Item = usize> {
        (0..self.input_channels).map(move |input_channel| self.get_offset(tap, input_channel))
    }

    /// Returns the number of weights of an output channel.
    pub fn get_channel_length(&self) -> usize {
        self.tap_count * self.input_channels
    }

    /// Returns the first image, with `values` ordered by output channel, tap and input channel.
    pub fn into_dense(self) -> Self {
        let shape = [1, self.output_channels, self.tap_count, self.input_channels];
        let mut dense = Self::new(Vec::new(), &Layout::dense(&shape, size_of::<T>()));
        let length = self.get_channel_length();
        let offsets =
            Vec::from_iter((0..self.tap_count).flat_map(|tap| self.list_tap_offsets(tap)));
        if offsets.iter().copied().eq(0..length) && (self.output_stride == length || shape[1] == 1)
        {
            dense.values = self.values;
            dense.values.truncate(shape[1] * length);
        } else {
            dense.values = bytemuck::zeroed_vec(shape[1] * length);
            self.gather_channels(0..shape[1], &offsets, &mut dense.values, [length, 1]);
        }
        dense
    }

    /// Converts a depthwise filter with the multiplier `group_size` to that of the sums over each group of
    /// channels. Input channel `distance` of its output channel `c` stands for the image's channel `c ^ distance`.
    pub fn regroup_multipliers(&self, group_size: usize) -> Self {
        let shape = [1, self.output_channels / group_size, self.tap_count, group_size];
        let get_weight = |index: usize| {
            let (channel, tap) = (index / group_size / shape[2], index / group_size % shape[2]);
            let product = (channel ^ (index % group_size)) * group_size + channel % group_size;
            self.values[self.get_channel_start(0, product) + self.get_offset(tap, 0)]
        };
        let values = (0..shape.iter().product()).map(get_weight).collect();
        Self::new(values, &Layout::dense(&shape, size_of::<T>()))
    }

    /// Fills `output` as `[channel_count / 16][offsets][16]`.
    pub fn gather_vectors(&self, channel_count: usize, offsets: &[usize], output: &mut [T]) {
        for first in (0..channel_count).step_by(LANES) {
            let channels = first..channel_count.min(first + LANES);
            self.gather_channels(
                channels,
                offsets,
                &mut output[first * offsets.len()..],
                [1, LANES],
            );
        }
    }

    /// Copies the weights at `offsets` of `channels` of the first image to `output`, which has the `strides`
    /// between channels and between offsets.
    fn gather_channels(
        &self,
        channels: Range<usize>,
        offsets: &[usize],
        output: &mut [T],
        strides: [usize; 2],
    ) {
        let locate = |(index, channel)| [self.get_channel_start(0, channel), index * strides[0]];
        let columns = &Vec::from_iter(channels.enumerate().map(locate));
        MatrixGather {
            element_size: size_of::<T>(),
            rows: offsets,
            columns,
            output_stride: strides[1],
        }
        .run(bytemuck::cast_slice(&self.values), bytemuck::cast_slice_mut(output));
    }

    /// Returns the index in `values` of each weight of an output channel of the first image.
    pub fn list_channel_indices(&self, channel: usize) -> impl Iterator<Item = usize> {
        let start = self.get_channel_start(0, channel);
        (0..self.tap_count)
            .flat_map(|tap| self.list_tap_offsets(tap))
            .map(move |offset| start + offset)
    }
}

/// Returns a view of a weight tensor with the four axes of a [`Filter`], if strides can express it.
fn to_filter_axes(kind: OpKind, layout: &Layout) -> Option<Layout> {
    let (shape, last) = (&layout.shape, layout.rank() - 1);
    match kind {
        OpKind::MatMul => Some(layout.transpose(&[0, 2, 1]).insert_axis(2, 1)),
        OpKind::DepthwiseConv2d => {
            let taps_first = layout.reshape(&[1, shape[0] * shape[1], shape[2] * shape[3], 1])?;
            Some(taps_first.transpose(&[0, 2, 1, 3]))
        }
        _ => layout.reshape(&[1, shape[0], shape[1..last].iter().product(), shape[last]]),
    }
}
