// A level of the bloom from the one of twice its size.

#include "view/filter.wgsl"

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    return vec4(mean_around(in.uv, 1.0), 1.0);
}
