// Replaces each voxel's sums by its texel, which `view/volume.wgsl` describes, as four floats of 16 bits.

#include "common/dispatch.wgsl"
#include "view/volume_grid.wgsl"
#include "view/volume_sums.wgsl"

@group(0) @binding(4) var<storage, read_write> sums: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read> clearances: array<i32>;

// `values` as floats of 16 bits, in which any below 2⁻¹⁵ is 0. Not every adapter has `pack2x16float`.
fn packed_halves(values: vec4<f32>) -> vec2<u32> {
    const EXPONENT_SHIFT = (127u - 15u) << 23u;
    const HALF_A_DIGIT = 1u << 12u;
    let bits = max(bitcast<vec4<u32>>(abs(values)), vec4(EXPONENT_SHIFT));
    let magnitudes = (bits - EXPONENT_SHIFT + HALF_A_DIGIT) >> vec4(13u);
    let halves = magnitudes | select(vec4(0u), vec4(0x8000u), values < vec4(0.0));
    return halves.xz | (halves.yw << vec2(16u));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= grid.voxel_count {
        return;
    }

    let voxel = place_of(index, grid.size);
    let clearance = clearances[flat_index(voxel / BLOCK_SIDE, grid.blocks)];
    var texel = vec4(f32(clearance + 1), 0.0, 0.0, 0.0);
    if clearance >= -1 {
        texel = unpacked_sums(sums[voxel_index(voxel)]);
        // Scaling the whole texel keeps the means of the values, which are its other channels over the first.
        texel *= select(1.0 / max(texel.x, 1.0), f32(clearance) / texel.x, clearance > 1);
    }
    sums[voxel_index(voxel)] = packed_halves(texel);
}
