// The haze that a stage fades into.

#include "view/common.wgsl"
#include "view/full_screen.wgsl"

const HAZE_COLOUR = vec3(0.008, 0.014, 0.029);
const DAY_HAZE_COLOUR = vec3(0.66, 0.74, 0.86);
// The fraction of the light that the corners of the view lose.
const VIGNETTE = 0.45;
const DAY_VIGNETTE = 0.14;

fn haze() -> vec3<f32> {
    return mix(HAZE_COLOUR, DAY_HAZE_COLOUR, view.daylight);
}

fn with_vignette(colour: vec3<f32>, in: ScreenFragment) -> vec4<f32> {
    let off_centre = in.uv - 0.5;
    return vec4(colour * (1.0 - 2.0 * mix(VIGNETTE, DAY_VIGNETTE, view.daylight) * dot(off_centre, off_centre)), 1.0);
}
