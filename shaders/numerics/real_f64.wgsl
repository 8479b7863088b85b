// What `#include "numerics/real.wgsl"` means in double precision: the type `real` and its functions.
// Vulkan has no transcendental functions of f64, so exp, log, pow and cbrt are written out here.
// The `x` of a logarithm, a power or a root must be positive and within the range of f32.

alias real = f64;
// The relative error that a few roundings make.
const EPSILON: real = 2e-15;

const LN_2: real = 0.6931471805599453;
// The first 32 bits of ln 2, whose multiples are exact even where `fma` rounds twice.
const LN_2_HEAD: real = 0.6931471803691238;
// ln 2 minus `LN_2_HEAD`.
const LN_2_TAIL: real = 1.9082149292705877e-10;
const MAX_EXP_ARGUMENT: real = 700.0;
const EXP_TERMS = 13;
const LOG_TERMS = 11;
const F32_MANTISSA_BITS = 23u;
const F32_BIAS = 127;

// 2 to the power of `exponent`. It is exact for exponents within 1,000 of zero.
fn power_of_two(exponent: i32) -> real {
    let bits = vec2<u32>(vec2(exponent / 8, exponent % 8) + F32_BIAS) << vec2(F32_MANTISSA_BITS);
    let eighth = real(bitcast<f32>(bits.x));
    let half = (eighth * eighth) * (eighth * eighth);
    return half * half * real(bitcast<f32>(bits.y));
}

// The exponent of the power of two that is nearest to `x` by ratio.
fn exponent_of(x: real) -> i32 {
    return i32(bitcast<u32>(f32(x) * sqrt(2.0)) >> F32_MANTISSA_BITS) - F32_BIAS;
}

// The exponential by Taylor's series, after taking out a power of two.
fn real_exp(x: real) -> real {
    let power = clamp(x, -MAX_EXP_ARGUMENT, MAX_EXP_ARGUMENT);
    let binary_exponent = real(round(f32(power / LN_2)));
    let remainder = fma(-binary_exponent, LN_2_TAIL, fma(-binary_exponent, LN_2_HEAD, power));
    var sum = real(1.0);
    var coefficient = real(1.0);
    for (var term = EXP_TERMS; term > 0; term--) {
        coefficient *= real(term);
        sum = fma(sum, remainder, coefficient);
    }
    return sum / coefficient * power_of_two(i32(binary_exponent));
}

// The logarithm by the series of 2 artanh((x - 1) / (x + 1)), for x between 1 / sqrt(2) and sqrt(2).
fn log_near_one(x: real) -> real {
    let ratio = (x - 1.0) / (x + 1.0);
    var sum = real(0.0);
    for (var term = LOG_TERMS - 1; term >= 0; term--) {
        sum = fma(sum, ratio * ratio, 2.0 / real(2 * term + 1));
    }
    return sum * ratio;
}

fn real_log(x: real) -> real {
    let exponent = exponent_of(x);
    return fma(real(exponent), LN_2, log_near_one(x * power_of_two(-exponent)));
}

// x to the power of y. Whole powers of two are kept out of the exponential, which would magnify their rounding.
fn real_pow(x: real, y: real) -> real {
    let exponent = exponent_of(x);
    let binary_exponent = real(round(f32(y) * f32(exponent)));
    let remainder = fma(y, real(exponent), -binary_exponent) * LN_2 + y * log_near_one(x * power_of_two(-exponent));
    return real_exp(remainder) * power_of_two(i32(binary_exponent));
}

// The cube root, by two of Newton's steps from the root in f32.
fn real_cbrt(x: real) -> real {
    var root = real(pow(f32(x), 1.0 / 3.0));
    for (var step = 0; step < 2; step++) {
        root -= (root - x / (root * root)) / 3.0;
    }
    return root;
}
