// A voxel's sums: how full it is, and three values from -1 to 1 that are weighted by that.
//
// Each is a signed number of 16 bits, and two share a word, so that one atomic addition serves both.

// What 1 is in a sum. That leaves room for a voxel that is eight times too full.
const SUM_SCALE = 4096.0;

// The words to add for `weight` and `values`. They are rounded up from the fraction `1 - rounding`.
fn packed_sums(weight: f32, values: vec3<f32>, rounding: f32) -> vec2<u32> {
    let whole = vec4<i32>(floor(SUM_SCALE * weight * vec4(1.0, values) + rounding));
    return bitcast<vec2<u32>>(whole.xz + whole.yw * 65536);
}

fn unpacked_sums(words: vec2<u32>) -> vec4<f32> {
    let low = bitcast<vec2<i32>>(words << vec2(16u)) >> vec2(16u);
    let high = (bitcast<vec2<i32>>(words) - low) >> vec2(16u);
    return vec4<f32>(vec4(low.x, high.x, low.y, high.y)) / SUM_SCALE;
}
