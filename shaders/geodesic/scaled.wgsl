// Numbers with an exponent of their own, since the heat falls to 1e-200 and `f32` ends at 1e-38.

#include "common/dispatch.wgsl"

// The number `mantissa * 2^exponent`. A buffer of zeros holds the number 0 throughout.
struct Scaled {
    mantissa: f32,
    exponent: i32,
}

// The exponent that stands for the number 1. It is far above 0, so that any number outweighs the number 0.
const UNIT_EXPONENT = 1000000;
const EXPONENT_BIAS = 127;
const MANTISSA_BITS = 23u;

// 2^exponent, for an exponent up to 127. Below -126 it is 0.
fn power_of_two(exponent: i32) -> f32 {
    return bitcast<f32>(u32(max(exponent + EXPONENT_BIAS, 0)) << MANTISSA_BITS);
}

// `number` over 2^exponent, where `exponent` is at least the number's own.
fn relative_to(number: Scaled, exponent: i32) -> f32 {
    return number.mantissa * power_of_two(number.exponent - exponent);
}

fn plus(a: Scaled, b: Scaled) -> Scaled {
    let exponent = max(a.exponent, b.exponent);
    return Scaled(relative_to(a, exponent) + relative_to(b, exponent), exponent);
}

fn times(factor: f32, number: Scaled) -> Scaled {
    return Scaled(factor * number.mantissa, number.exponent);
}

// The same number, with a mantissa from 1 to 2 in magnitude.
fn normalised(number: Scaled) -> Scaled {
    let biased = i32((bitcast<u32>(number.mantissa) >> MANTISSA_BITS) & 0xffu);
    let shift = biased - EXPONENT_BIAS;
    return Scaled(number.mantissa * power_of_two(-shift) * f32(biased != 0), (number.exponent + shift) * i32(biased != 0));
}
