// Fractions held as integers times 2^32, and factors as integers times 2^30.
// It mirrors `sims/spiking/engine/fixed_point.rs`, without 64-bit integers.

const DITHER_STEP: u32 = 0x9e3779b9u;
const ONE: u32 = 1073741824u;
const EXPONENT_BITS: u32 = 16u;

// The low and high words of a product, from four 16-bit partial products.
fn wide_product(a: u32, b: u32) -> vec2<u32> {
    let lowest = (a & 0xffffu) * (b & 0xffffu);
    let first_cross = (a >> 16u) * (b & 0xffffu) + (lowest >> 16u);
    let second_cross = (a & 0xffffu) * (b >> 16u) + (first_cross & 0xffffu);
    return vec2(a * b, (a >> 16u) * (b >> 16u) + (first_cross >> 16u) + (second_cross >> 16u));
}

// value * fraction / 2^32, rounded half up.
fn mul_fixed(value: i32, fraction: i32) -> i32 {
    let product = wide_product(bitcast<u32>(value), bitcast<u32>(fraction));
    let rounded = bitcast<i32>(product.y + (product.x >> 31u));
    // Read as unsigned, a negative factor is 2^32 too large.
    return rounded - select(0, fraction, value < 0) - select(0, value, fraction < 0);
}

// What is left of `value` once it has lost fraction / 2^32 of itself. The loss is dithered, so it is right on average.
fn decayed(value: i32, fraction: i32, step: u32) -> i32 {
    let product = wide_product(bitcast<u32>(value), bitcast<u32>(fraction));
    let carry = u32(product.x + step * DITHER_STEP < product.x);
    return value - (bitcast<i32>(product.y + carry) - select(0, fraction, value < 0));
}

// value * factor / 2^30, rounded half up.
fn mul_factor(value: u32, factor: u32) -> u32 {
    let product = wide_product(value, factor);
    return ((product.y << 2u) | (product.x >> 30u)) + ((product.x >> 29u) & 1u);
}

// A factor of at most 1 to a whole power, by repeated squaring.
fn power(factor: u32, exponent: u32) -> u32 {
    var product = ONE;
    var square = factor;
    for (var left = exponent; left > 0u; left >>= 1u) {
        if (left & 1u) == 1u {
            product = mul_factor(product, square);
        }
        square = mul_factor(square, square);
    }
    return product;
}

// The whole part of 2 to the power exponent / 2^16.
fn whole_exp2(exponent: u32) -> u32 {
    let fraction = (exponent << (30u - EXPONENT_BITS)) & (ONE - 1u);
    var mantissa = 2014590u;
    mantissa = mul_factor(mantissa, fraction) + 9655714u;
    mantissa = mul_factor(mantissa, fraction) + 59940139u;
    mantissa = mul_factor(mantissa, fraction) + 257863963u;
    mantissa = mul_factor(mantissa, fraction) + 744267332u;
    mantissa = mul_factor(mantissa, fraction) + 1073741746u;
    return mantissa >> (30u - (exponent >> EXPONENT_BITS));
}

// (1 - exp(-x)) / x as a factor, given the factor x / 8.
fn mean_decay(eighth: u32) -> u32 {
    var mean = ONE / 24u - mul_factor(ONE / 120u, eighth);
    mean = ONE / 6u - mul_factor(mean, eighth);
    mean = ONE / 2u - mul_factor(mean, eighth);
    mean = ONE - mul_factor(mean, eighth);
    for (var doublings = 0u; doublings < 3u; doublings++) {
        mean -= mul_factor(mean, mul_factor(mean, eighth << doublings)) / 2u;
    }
    return mean;
}
