// Fractions held as integers times 2^32. It mirrors `sims/spiking/engine/fixed_point.rs`, without 64-bit integers.

const DITHER_STEP: u32 = 0x9e3779b9u;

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
