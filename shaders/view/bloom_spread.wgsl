// Blends a level of the bloom over the one of twice its size.

#include "view/filter.wgsl"

// The smaller level's share. A larger one spreads the bloom further.
const SHARE = 0.65;

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    return SHARE * vec4(mean_around(in.uv, 0.7), 1.0);
}
