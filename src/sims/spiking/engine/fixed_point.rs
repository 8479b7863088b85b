//! Fractions held as integers times 2^32, which every device rounds alike.
//! `spiking/fixed_point.wgsl` mirrors this file.

/// The golden ratio's fractional part, times 2^32. Its multiples spread as evenly as any can.
pub const DITHER_STEP: u32 = 0x9e37_79b9;
const TWO_TO_THE_32: f64 = (1u64 << 32) as f64;

/// Converts a fraction under a half to fixed point.
pub fn to_fixed(fraction: f64) -> i32 {
    (fraction * TWO_TO_THE_32).round() as i32
}

/// `value * fraction / 2^32`, rounded half up.
#[inline(always)]
pub fn mul_fixed(value: i32, fraction: i32) -> i32 {
    ((i64::from(value) * i64::from(fraction) + (1 << 31)) >> 32) as i32
}

/// What is left of `value` once it has lost `fraction / 2^32` of itself in step number `step`.
///
/// The loss is dithered: it is rounded up as often as its fractional part says. So it is right on average even where it
/// is under one unit, and the value reaches zero. Rounding to nearest would leave the value stuck there.
#[inline(always)]
pub fn decayed(value: i32, fraction: i32, step: u32) -> i32 {
    value - ((i64::from(value) * i64::from(fraction) + i64::from(step.wrapping_mul(DITHER_STEP))) >> 32) as i32
}

/// The number that a random word is at or below with this probability.
pub fn probability_cutoff(probability: f64) -> u32 {
    ((probability * TWO_TO_THE_32).round() - 1.0) as u32
}
