//! Fourier transforms, computed in place in the results.

use crate::math;
use crate::reference::kernel::ReferenceKernel;
use crate::types::{ElementType, FaultDetail, View, ViewMut};
use core::f64::consts::FRAC_PI_2;

/// The number of rows or columns that are transformed together. They share each twiddle factor.
const LINE_BATCH: usize = 16;

/// `fft2d`.
#[derive(Clone, Copy)]
pub struct RefFft2d {
    /// Whether this is the inverse transform. Neither direction is normalized.
    pub inverse: bool,
}

impl_to_rust! { RefFft2d { inverse } }

impl ReferenceKernel for RefFft2d {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        let (real, imaginary) = (&operands[0], &operands[1]);
        match results[0].element {
            ElementType::F32 => {
                ComplexTensor::<true>::new(results, self.inverse).transform_complex(real, imaginary)
            }
            _ => ComplexTensor::<false>::new(results, self.inverse)
                .transform_complex(real, imaginary),
        }
    }
}

/// `rfft2d`.
#[derive(Clone, Copy)]
pub struct RefRfft2d;

impl_to_rust!(RefRfft2d);

impl ReferenceKernel for RefRfft2d {
    fn run(&self, operands: &[View], results: &mut [ViewMut]) -> Result<(), FaultDetail> {
        match results[0].element {
            ElementType::F32 => {
                ComplexTensor::<true>::new(results, false).transform_real(&operands[0])
            }
            _ => ComplexTensor::<false>::new(results, false).transform_real(&operands[0]),
        }
    }
}

fn get_transform_size(input: &View) -> Result<(usize, usize), FaultDetail> {
    let (height, width) = (input.shape[1], input.shape[2]);
    match [height, width].iter().find(|size| !size.is_power_of_two()) {
        Some(&size) => Err(FaultDetail::NotPowerOfTwo { size }),
        None => Ok((height, width)),
    }
}

/// [`View::get`], with an inlined path for `f32`, the only type in the specification.
#[inline(always)]
fn load_element(view: &View, index: usize) -> f64 {
    match view.element {
        ElementType::F32 => f32::from_le_bytes(view.bytes.as_chunks().0[index]).into(),
        _ => view.get(index),
    }
}

#[derive(Clone, Copy)]
struct Complex {
    re: f64,
    im: f64,
}

#[inline(always)]
const fn complex(re: f64, im: f64) -> Complex {
    Complex { re, im }
}

/// Maps a non-finite input to NaN. The specification's sums multiply an infinity by zero twiddle
/// factors that butterflies skip, and that NaN must be preserved. The other results then have no
/// error bound, so all may be NaN.
fn replace_non_finite(real: f64, imaginary: f64) -> Complex {
    let is_finite = real.is_finite() && imaginary.is_finite();
    if is_finite { complex(real, imaginary) } else { complex(f64::NAN, f64::NAN) }
}

fn multiply(a: Complex, b: Complex) -> Complex {
    complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re)
}

/// Returns the real and imaginary parts of `exp(∓2πi * step / length)`, with the positive sign if
/// `inverse`. Multiples of π/2 are exact.
pub fn compute_twiddle(step: usize, length: usize, inverse: bool) -> (f64, f64) {
    let quadrants = 4.0 * step as f64 / length as f64;
    let nearest = math::round_even(quadrants);
    let remainder = (quadrants - nearest) * FRAC_PI_2;
    let sine = |phase| math::compute_quadrant_sin(nearest as u32 + phase, remainder);
    (sine(1), if inverse { sine(0) } else { -sine(0) })
}

/// `a + b·twiddle` and `a - b·twiddle`.
#[inline(always)]
fn butterfly(a: Complex, b: Complex, twiddle: Complex) -> (Complex, Complex) {
    let b = multiply(b, twiddle);
    (complex(a.re + b.re, a.im + b.im), complex(a.re - b.re, a.im - b.im))
}

/// A complex tensor in planar layout. `IS_F32` specializes it for `F32` elements.
struct ComplexTensor<'a, const IS_F32: bool> {
    element: ElementType,
    /// The real and the imaginary parts.
    parts: [&'a mut [u8]; 2],
    inverse: bool,
}

impl<'a, const IS_F32: bool> ComplexTensor<'a, IS_F32> {
    fn new(results: &'a mut [ViewMut], inverse: bool) -> Self {
        let (real, imaginary) = results.split_at_mut(1);
        Self { element: real[0].element, parts: [real[0].bytes, imaginary[0].bytes], inverse }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Complex {
        let element = if IS_F32 { ElementType::F32 } else { self.element };
        let part = |part: usize| {
            load_element(&View { element, shape: &[], bytes: self.parts[part] }, index)
        };
        complex(part(0), part(1))
    }

    #[inline(always)]
    fn set(&mut self, index: usize, value: Complex) {
        for (bytes, value) in self.parts.iter_mut().zip([value.re, value.im]) {
            if IS_F32 {
                bytes.as_chunks_mut().0[index] = (value as f32).to_le_bytes();
            } else {
                ViewMut { element: self.element, shape: &[], bytes }.set(index, value);
            }
        }
    }

    /// Stores the transform of a complex tensor.
    fn transform_complex(mut self, real: &View, imaginary: &View) -> Result<(), FaultDetail> {
        let (height, width) = get_transform_size(real)?;
        for index in 0..real.count() {
            self.set(
                index,
                replace_non_finite(load_element(real, index), load_element(imaginary, index)),
            );
        }
        self.for_each_line_batch(1, width, |tensor, rows| tensor.transform(rows, width, 1));
        self.transform_columns(height, width);
        Ok(())
    }

    /// Stores the non-redundant half of the transform of a real tensor.
    fn transform_real(mut self, input: &View) -> Result<(), FaultDetail> {
        let (height, width) = get_transform_size(input)?;
        let (rows, half) = (input.count() / width, width / 2);
        // A result row is shorter than an input row, so adjacent inputs are packed as one complex
        // number.
        for row in 0..rows {
            let (source, destination) = (row * width, row * (half + 1));
            self.set(destination, replace_non_finite(load_element(input, source), 0.0));
            for pair in 0..half {
                let even = source + 2 * pair;
                self.set(
                    destination + pair,
                    replace_non_finite(load_element(input, even), load_element(input, even + 1)),
                );
            }
        }
        if half > 0 {
            self.for_each_line_batch(1, half + 1, |tensor, rows| {
                tensor.transform(rows, half, 1);
                tensor.unpack_real_spectrum(rows, half);
            });
        }
        self.transform_columns(height, half + 1);
        Ok(())
    }

    /// Calls `visit` with the start offsets of up to [`LINE_BATCH`] lines at a time. In every
    /// `period` elements, `width` lines start at consecutive offsets.
    fn for_each_line_batch(
        &mut self,
        width: usize,
        period: usize,
        visit: impl Fn(&mut Self, &[usize]),
    ) {
        let count = self.parts[0].len() / self.element.size() / period * width;
        for first in (0..count).step_by(LINE_BATCH) {
            let start = |line: usize| (first + line) / width * period + (first + line) % width;
            visit(
                self,
                &core::array::from_fn::<_, LINE_BATCH, _>(start)[..LINE_BATCH.min(count - first)],
            );
        }
    }

    fn get_twiddle(&self, step: usize, length: usize) -> Complex {
        let (re, im) = compute_twiddle(step, length, self.inverse);
        complex(re, im)
    }

    fn transform_columns(&mut self, height: usize, width: usize) {
        if height > 1 {
            self.for_each_line_batch(width, height * width, |tensor, columns| {
                tensor.transform(columns, height, width)
            });
        }
    }

    /// Transforms lines of `length` values with the given `stride`.
    fn transform(&mut self, lines: &[usize], length: usize, stride: usize) {
        for index in 1..length {
            let reversed = index.reverse_bits() >> (usize::BITS - length.ilog2());
            for line in if index < reversed { lines } else { &[] } {
                let (offset, reversed_offset) = (line + index * stride, line + reversed * stride);
                let values = (self.get(offset), self.get(reversed_offset));
                self.set(offset, values.1);
                self.set(reversed_offset, values.0);
            }
        }
        // Fusing two radix-2 stages halves the loads and stores. An unpaired stage runs first.
        let odd = length.ilog2() % 2;
        for index in (0..length * odd as usize).step_by(2) {
            for low in lines.iter().map(|line| line + index * stride) {
                let (sum, difference) =
                    butterfly(self.get(low), self.get(low + stride), complex(1.0, 0.0));
                self.set(low, sum);
                self.set(low + stride, difference);
            }
        }
        for span in (odd..length.ilog2()).step_by(2).map(|stage| 1 << stage) {
            for step in 0..span {
                let outer = self.get_twiddle(step, 4 * span);
                let rotated_outer = if self.inverse {
                    complex(-outer.im, outer.re)
                } else {
                    complex(outer.im, -outer.re)
                };
                let inner = self.get_twiddle(step, 2 * span);
                for index in (step..length).step_by(4 * span) {
                    for line in lines {
                        let get_offset = |quarter: usize| line + (index + quarter * span) * stride;
                        let (a, b) =
                            butterfly(self.get(get_offset(0)), self.get(get_offset(1)), inner);
                        let (c, d) =
                            butterfly(self.get(get_offset(2)), self.get(get_offset(3)), inner);
                        let ((a, c), (b, d)) =
                            (butterfly(a, c, outer), butterfly(b, d, rotated_outer));
                        self.set(get_offset(0), a);
                        self.set(get_offset(1), b);
                        self.set(get_offset(2), c);
                        self.set(get_offset(3), d);
                    }
                }
            }
        }
    }

    /// Converts the transform of each row's `half` packed pairs to that of its real values.
    fn unpack_real_spectrum(&mut self, rows: &[usize], half: usize) {
        for step in 0..=half / 2 {
            let (twiddle, reversed) = (self.get_twiddle(step, 2 * half), (half - step) % half);
            for row in rows {
                let (a, b) = (self.get(row + step), self.get(row + reversed));
                let even = complex((a.re + b.re) / 2.0, (a.im - b.im) / 2.0);
                let odd = multiply(complex((a.im + b.im) / 2.0, (b.re - a.re) / 2.0), twiddle);
                self.set(row + step, complex(even.re + odd.re, even.im + odd.im));
                self.set(row + half - step, complex(even.re - odd.re, odd.im - even.im));
            }
        }
    }
}
