//! Maps each output pixel of a convolution or pool to its input pixels.

/// One spatial dimension.
#[derive(Clone, Copy)]
struct Axis {
    input: i64,
    output: usize,
    kernel: i64,
    pad: i64,
    stride: i64,
    dilation: i64,
}

impl Axis {
    const UNIT: Self = Self { input: 1, output: 1, kernel: 1, pad: 0, stride: 1, dilation: 1 };

    /// Returns the taps of the output at `position`, excluding those in the padding.
    fn get_taps(self, position: usize, is_transposed: bool) -> Taps {
        if is_transposed {
            let unpadded = position as i64 - self.pad;
            let last = unpadded.div_euclid(self.stride).min(self.input - 1);
            let first = ((unpadded - self.kernel).div_euclid(self.stride) + 1).max(0);
            let kernel = unpadded - last * self.stride;
            return Taps {
                count: last - first + 1,
                kernel,
                input: last,
                kernel_step: self.stride,
                input_step: -1,
            };
        }
        let origin = position as i64 * self.stride - self.pad;
        let first = (-origin.div_euclid(self.dilation)).max(0);
        let last = (self.input - 1 - origin).div_euclid(self.dilation).min(self.kernel - 1);
        let input = origin + first * self.dilation;
        Taps {
            count: last - first + 1,
            kernel: first,
            input,
            kernel_step: 1,
            input_step: self.dilation,
        }
    }
}

/// Evenly spaced pairs of a kernel position and an input position.
#[derive(Clone, Copy)]
struct Taps {
    count: i64,
    kernel: i64,
    input: i64,
    kernel_step: i64,
    input_step: i64,
}

impl Taps {
    fn inputs(self) -> impl Iterator<Item = i64> {
        (0..self.count).map(move |n| self.input + n * self.input_step)
    }

    /// Returns the input position of the tap at `kernel`, if that is one of these taps.
    #[inline]
    fn find_input(self, kernel: i64) -> Option<i64> {
        let (distance, step) = (kernel - self.kernel, self.kernel_step);
        let n = if step == 1 { distance } else { distance / step };
        (n * step == distance && (0..self.count).contains(&n))
            .then(|| self.input + n * self.input_step)
    }
}

/// The window of one output pixel.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    image: i64,
    taps: [Taps; 3],
}

/// The windows of an op on tensors of the form `[N, spatial dimensions, C]`.
pub(crate) struct Windows {
    axes: [Axis; 3],
    batch: usize,
    is_transposed: bool,
}

/// The window geometry, with one entry per spatial dimension, and two in `pad`.
#[derive(Clone, Copy)]
pub(crate) struct WindowAttributes<'a> {
    pub pad: &'a [i64],
    pub stride: &'a [i64],
    pub dilation: &'a [i64],
    /// Whether this is a transposed convolution, whose stride dilates the input.
    pub is_transposed: bool,
}

impl Windows {
    pub fn new(
        attributes: WindowAttributes,
        input: &[usize],
        kernel: &[usize],
        output: &[usize],
    ) -> Self {
        let mut axes = [Axis::UNIT; 3];
        for (index, axis) in axes[3 - attributes.stride.len()..].iter_mut().enumerate() {
            *axis = Axis {
                input: input[index + 1] as i64,
                output: output[index + 1],
                kernel: kernel[index] as i64,
                pad: attributes.pad[2 * index],
                stride: attributes.stride[index],
                dilation: attributes.dilation[index],
            };
        }
        Self { axes, batch: output[0], is_transposed: attributes.is_transposed }
    }

    /// The number of output pixels.
    pub fn count(&self) -> usize {
        self.axes.iter().fold(self.batch, |count, axis| count * axis.output)
    }

    /// The window of an output pixel.
    pub fn get_window(&self, pixel: usize) -> Window {
        let [depth, height, width] = self.axes;
        let (row, plane) = (pixel / width.output, pixel / width.output / height.output);
        let taps = [(depth, plane), (height, row), (width, pixel)]
            .map(|(axis, position)| axis.get_taps(position % axis.output, self.is_transposed));
        Window { image: (plane / depth.output) as i64, taps }
    }

    /// Converts the row-major index `tap` to kernel coordinates.
    pub fn get_kernel_position(&self, tap: usize) -> [i64; 3] {
        let (tap, height, width) = (tap as i64, self.axes[1].kernel, self.axes[2].kernel);
        [tap / width / height, tap / width % height, tap % width]
    }

    /// Returns the input pixel at the kernel coordinates `position`, or `None` in the padding.
    #[inline]
    pub fn get_input_pixel(&self, window: &Window, position: [i64; 3]) -> Option<usize> {
        let input = |axis: usize| window.taps[axis].find_input(position[axis]);
        Some(self.flatten_index(window, [input(0)?, input(1)?, input(2)?]))
    }

    /// Calls `visit` with each input pixel of a window.
    pub fn for_each_input_pixel(&self, window: &Window, visit: &mut dyn FnMut(usize)) {
        let [planes, rows, columns] = window.taps;
        for z in planes.inputs() {
            for y in rows.inputs() {
                columns.inputs().for_each(|x| visit(self.flatten_index(window, [z, y, x])));
            }
        }
    }

    #[inline]
    fn flatten_index(&self, window: &Window, [z, y, x]: [i64; 3]) -> usize {
        let [depth, height, width] = &self.axes;
        (((window.image * depth.input + z) * height.input + y) * width.input + x) as usize
    }
}
