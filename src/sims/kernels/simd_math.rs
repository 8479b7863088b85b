//! A sine, an exponential and a sum that the compiler can vectorise, which it cannot do to the library's functions.
//!
//! Each does the same operations in the same order at any SIMD width, so its bits do not depend on the CPU.

use std::f32::consts::{FRAC_1_PI, LOG2_E};

use crate::numerics::simd::MAX_LANES;

/// 1.5 times 2^23. Adding this rounds an `f32` to a whole number, and leaves that number in the sum's lowest bits.
const ROUNDING_SHIFT: f32 = 12_582_912.0;

/// Evaluates a polynomial by Horner's rule. `coefficients` run from the highest power down.
#[inline(always)]
fn polynomial<const TERMS: usize>(x: f32, coefficients: [f32; TERMS]) -> f32 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum * x + coefficient;
    }
    sum
}

/// The sine by Taylor's series, after subtracting the nearest multiple of pi.
#[inline(always)]
pub fn sine(x: f32) -> f32 {
    // Pi in two parts. The first has few bits, so that its multiples are exact.
    const PI_HEAD: f32 = 3.140_625;
    const PI_TAIL: f32 = 9.676_536e-4;
    const SERIES: [f32; 6] = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];

    let shifted = x * FRAC_1_PI + ROUNDING_SHIFT;
    let half_turns = shifted - ROUNDING_SHIFT;
    let remainder = x - half_turns * PI_HEAD - half_turns * PI_TAIL;
    let value = remainder * polynomial(remainder * remainder, SERIES);
    // An odd number of half turns flips the sign.
    f32::from_bits(value.to_bits() ^ shifted.to_bits() << 31)
}

/// The exponential by Taylor's series, after subtracting the nearest multiple of ln 2. `x` must be within 87 of zero.
#[inline(always)]
pub fn exponential(x: f32) -> f32 {
    // ln 2 in two parts. The first has few bits, so that its multiples are exact.
    const LN_2_HEAD: f32 = 0.693_359_4;
    const LN_2_TAIL: f32 = -2.121_944_4e-4;
    const SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    let shifted = x * LOG2_E + ROUNDING_SHIFT;
    let binary_exponent = shifted - ROUNDING_SHIFT;
    let remainder = x - binary_exponent * LN_2_HEAD - binary_exponent * LN_2_TAIL;
    let value = polynomial(remainder, SERIES);
    // Adding to the exponent's bits multiplies by a power of two.
    f32::from_bits(value.to_bits().wrapping_add(shifted.to_bits() << (f32::MANTISSA_DIGITS - 1)))
}

/// Sums `values` into a fixed number of independent partial sums, and then adds those up in a tree.
#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    const PARTIAL_SUMS: usize = 4 * MAX_LANES;
    let (rows, remainder) = values.as_chunks::<PARTIAL_SUMS>();
    let mut sums = [0.0; PARTIAL_SUMS];
    for row in rows {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += value;
        }
    }

    for stride in [32, 16, 8, 4, 2, 1] {
        for lane in 0..stride {
            sums[lane] += sums[lane + stride];
        }
    }
    remainder.iter().fold(sums[0], |sum, value| sum + value)
}
