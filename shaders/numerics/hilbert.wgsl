// Distance along Hilbert's curve in 3D, by Skilling's transform (2004); the GPU version of `numerics/hilbert.rs`.

// The bits in each coordinate of a cell.
const HILBERT_BITS = 16u;

// One step of the transform, which returns the new `first` and `other` coordinates. If `other` has `bit` set, the lower
// bits of `first` are inverted. Otherwise the two exchange their lower bits.
fn invert_or_exchange(first: u32, other: u32, bit: u32) -> vec2<u32> {
    let lower = (1u << bit) - 1u;
    let exchanged = (first ^ other) & lower;
    return vec2(first, other) ^ select(vec2(exchanged), vec2(lower, 0u), ((other >> bit) & 1u) != 0u);
}

// Interleaves the low bytes of the three coordinates into 24 bits, and decodes those from Gray code.
fn interleave_and_decode(axes: vec3<u32>) -> u32 {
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

// The 48-bit distance of `cell` along the curve, as a low word and a high word.
fn hilbert_key(cell: vec3<u32>) -> vec2<u32> {
    var axes = cell;
    for (var bit = HILBERT_BITS - 1u; bit > 0u; bit--) {
        let with_y = invert_or_exchange(invert_or_exchange(axes.x, axes.x, bit).x, axes.y, bit);
        let with_z = invert_or_exchange(with_y.x, axes.z, bit);
        axes = vec3(with_z.x, with_y.y, with_z.y);
    }

    // Decoding Gray code carries the last bit of the upper half into every bit of the lower half.
    let upper = interleave_and_decode(axes >> vec3(8u));
    let lower = interleave_and_decode(axes) ^ ((upper & 1u) * 0xffffffu);
    return vec2(lower | (upper << 24u), upper >> 8u);
}
