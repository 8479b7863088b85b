// A solid's depth as the sun sees it.

#include "view/mesh.wgsl"
#include "view/shadow.wgsl"

@vertex
fn vertex(@location(0) index: u32) -> @builtin(position) vec4<f32> {
    return to_shadow(vertex_position(index));
}
