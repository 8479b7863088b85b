// A liquid's particle as a soft disc of thickness, for the passes that add thicknesses up.

#include "view/object.wgsl"

// The integral of 1 - r² over the unit disc.
const HALF_PI = 1.5707963;

// The height at which the profile 1 - r², over an ellipse with these radii, holds one particle's volume.
fn disc_peak(radii: vec2<f32>) -> f32 {
    return object.spacing * object.spacing * object.spacing / (HALF_PI * radii.x * radii.y);
}
