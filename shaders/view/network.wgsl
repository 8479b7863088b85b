// What the neurons of a network and its links share.

#include "view/corners.wgsl"
#include "view/object.wgsl"

@group(0) @binding(4) var<storage, read> values: array<f32>;
@group(0) @binding(5) var<storage, read> flashes: array<f32>;

// The fraction of its light that is left to something at `position` in view space. Dimming the far side gives depth.
fn depth_cue(position: vec3<f32>) -> f32 {
    let towards_eye = dot(point_in_world(position) - bounds_centre(), view.world_from_view[2].xyz);
    let nearness = saturate(0.5 + 2.6 * towards_eye / length(bounds_size()));
    return mix(1.0, mix(0.12, 1.0, nearness * nearness), view.lighting);
}
