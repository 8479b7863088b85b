// Distance along Hilbert's curve. `numerics/hilbert.rs` is its twin, and documents it.

const HILBERT_BITS = 16u;

// Gives the first axis and another, after that other's `bit` has turned them.
fn turned(first: u32, other: u32, bit: u32) -> vec2<u32> {
    let lower = (1u << bit) - 1u;
    let exchanged = (first ^ other) & lower;
    return vec2(first, other) ^ select(vec2(exchanged), vec2(lower, 0u), ((other >> bit) & 1u) != 0u);
}

// The low byte of each axis as 24 bits, decoded from Gray's code.
fn interleaved(axes: vec3<u32>) -> u32 {
    var bits = axes & vec3(0xffu);
    bits = (bits | (bits << vec3(8u))) & vec3(0x00f00fu);
    bits = (bits | (bits << vec3(4u))) & vec3(0x0c30c3u);
    bits = (bits | (bits << vec3(2u))) & vec3(0x249249u);
    var decoded = (bits.x << 2u) | (bits.y << 1u) | bits.z;
    for (var shift = 1u; shift < 32u; shift *= 2u) {
        decoded ^= decoded >> shift;
    }
    return decoded;
}

// The low word and the high word.
fn hilbert_key(cell: vec3<u32>) -> vec2<u32> {
    var axes = cell;
    for (var bit = HILBERT_BITS - 1u; bit > 0u; bit--) {
        let with_y = turned(turned(axes.x, axes.x, bit).x, axes.y, bit);
        let with_z = turned(with_y.x, axes.z, bit);
        axes = vec3(with_z.x, with_y.y, with_z.y);
    }
    let upper = interleaved(axes >> vec3(8u));
    let lower = interleaved(axes) ^ ((upper & 1u) * 0xffffffu);
    return vec2(lower | (upper << 24u), upper >> 8u);
}
