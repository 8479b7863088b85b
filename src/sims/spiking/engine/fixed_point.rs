//! Fractions held as integers times 2^32, and factors as integers times 2^30, which every device rounds alike.
//! `spiking/fixed_point.wgsl` mirrors this file.

/// The golden ratio's fractional part, times 2^32. Its multiples spread as evenly as any can.
pub const DITHER_STEP: u32 = 0x9e37_79b9;
const TWO_TO_THE_32: f64 = (1u64 << 32) as f64;

/// A factor of 1. Factors are never negative, and lie under 4.
pub const ONE: u32 = 1 << 30;
/// The coefficients of `2^x` between 0 and 1 as factors, from that of `x^5` down. They are a least-squares fit, whose
/// relative error is under 2e-7.
pub const EXP2_COEFFICIENTS: [u32; 6] = [2_014_590, 9_655_714, 59_940_139, 257_863_963, 744_267_332, 1_073_741_746];
/// An exponent of [`exp2`] has this many bits after the point.
pub const EXPONENT_BITS: u32 = 16;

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

pub fn to_factor(value: f64) -> u32 {
    (value * f64::from(ONE)).round() as u32
}

/// `value * factor / 2^30`, rounded half up.
#[inline(always)]
pub fn mul_factor(value: u32, factor: u32) -> u32 {
    ((u64::from(value) * u64::from(factor) + (1 << 29)) >> 30) as u32
}

/// A factor of at most 1 to a whole power, by repeated squaring.
pub fn power(mut factor: u32, mut exponent: u32) -> u32 {
    let mut product = ONE;
    while exponent > 0 {
        if exponent & 1 == 1 {
            product = mul_factor(product, factor);
        }
        factor = mul_factor(factor, factor);
        exponent >>= 1;
    }
    product
}

/// The whole part of 2 to the power `exponent / 2^16`, which must be under 2^31.
#[inline(always)]
pub fn exp2(exponent: u32) -> u32 {
    let fraction = (exponent << (30 - EXPONENT_BITS)) & (ONE - 1);
    let mantissa = EXP2_COEFFICIENTS.into_iter().fold(0, |sum, coefficient| mul_factor(sum, fraction) + coefficient);
    mantissa >> (30 - (exponent >> EXPONENT_BITS))
}

/// The mean of `exp(-x t)` as `t` goes from 0 to 1, which is `(1 - exp(-x)) / x`, as a factor.
///
/// `eighth` is the factor `x / 8`, of at most 0.6. The series is summed for that, and its argument doubled three times.
#[inline(always)]
pub fn mean_decay(eighth: u32) -> u32 {
    let terms = [ONE / 120, ONE / 24, ONE / 6, ONE / 2, ONE];
    let mut mean = terms.into_iter().fold(0, |sum, term| term - mul_factor(sum, eighth));
    for doublings in 0..3 {
        mean -= mul_factor(mean, mul_factor(mean, eighth << doublings)) / 2;
    }
    mean
}

/// The number that a random word is at or below with this probability.
pub fn probability_cutoff(probability: f64) -> u32 {
    ((probability * TWO_TO_THE_32).round() - 1.0) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn real(factor: u32) -> f64 {
        f64::from(factor) / f64::from(ONE)
    }

    #[test]
    fn the_integer_functions_follow_the_real_ones() {
        for exponent in (0..30 << EXPONENT_BITS).step_by(997) {
            let exact = (f64::from(exponent) / 65536.0).exp2();
            assert!((f64::from(exp2(exponent)) - exact).abs() <= 1.0 + 2e-7 * exact, "2^{exponent}");
        }
        for x in [1e-3, 0.005, 0.1, 1.0, 2.0, 4.6f64] {
            let exact = -(-x).exp_m1() / x;
            assert!((real(mean_decay(to_factor(x / 8.0))) / exact - 1.0).abs() < 1e-7 + 1e-7 * x.powi(5), "{x}");
        }
        for steps in [1, 2, 77, 8000, 1 << 31] {
            let exact = (-f64::from(steps) / 8000.0).exp();
            assert!((real(power(to_factor((-1.0 / 8000f64).exp()), steps)) - exact).abs() < 1e-5, "{steps}");
        }
    }
}
