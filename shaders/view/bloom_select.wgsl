// The first level of the bloom: the scene's light beyond white, at a quarter of its size.

#include "view/common.wgsl"
#include "view/filter.wgsl"

// A brighter glint blooms no more than this, so that one that comes and goes between pixels does not flash.
const MAX_EXCESS = 6.0;

fn excess_at(uv: vec2<f32>, offset: vec2<f32>) -> vec3<f32> {
    let light = source_at(uv, offset);
    let peak = max(max_element(light), 1e-4);
    return light * clamp(peak - 1.0, 0.0, MAX_EXCESS) / peak;
}

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    let diagonal = excess_at(in.uv, vec2(1.0, 1.0)) + excess_at(in.uv, vec2(-1.0, -1.0));
    return vec4(0.25 * (diagonal + excess_at(in.uv, vec2(1.0, -1.0)) + excess_at(in.uv, vec2(-1.0, 1.0))), 1.0);
}
