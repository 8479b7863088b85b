// The factor by which ambient occlusion darkens each of the scene's pixels: the mean of four by four of its texels.

#include "view/filter.wgsl"

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    return vec4(vec3(mean_around(in.uv, 1.0).r), 0.0);
}
