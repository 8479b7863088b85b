// Products that need 64 bits.

const DITHER_STEP: u32 = 0x9e3779b9u;

// The low and high words of a product, from four 16-bit partial products.
fn wide_product(a: u32, b: u32) -> vec2<u32> {
    let lowest = (a & 0xffffu) * (b & 0xffffu);
    let first_cross = (a >> 16u) * (b & 0xffffu) + (lowest >> 16u);
    let second_cross = (a & 0xffffu) * (b >> 16u) + (first_cross & 0xffffu);
    return vec2(a * b, (a >> 16u) * (b >> 16u) + (first_cross >> 16u) + (second_cross >> 16u));
}

// value * share / 2^32, rounded half up.
fn scale(value: i32, share: i32) -> i32 {
    let product = wide_product(bitcast<u32>(value), bitcast<u32>(share));
    // Read as unsigned, a negative factor is 2^32 too large.
    return bitcast<i32>(product.y + (product.x >> 31u)) - select(0, share, value < 0) - select(0, value, share < 0);
}

// What is left of `value` once it has lost share / 2^32 of itself, rounded so that it is right on average over the steps.
fn faded(value: i32, share: i32, step: u32) -> i32 {
    let product = wide_product(bitcast<u32>(value), bitcast<u32>(share));
    let carry = u32(product.x + step * DITHER_STEP < product.x);
    return value - (bitcast<i32>(product.y + carry) - select(0, share, value < 0));
}
