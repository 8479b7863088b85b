// A stage with no floor. The dark one is darker still, since what is shown against it are lights.

#include "view/backdrop.wgsl"

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    return with_vignette(haze() * mix(0.35, 1.0, view.daylight), in);
}
