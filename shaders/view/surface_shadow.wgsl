// The depth of a field's mesh as the sun sees it.

#include "view/shadow.wgsl"
#include "view/surface_vertex.wgsl"

@vertex
fn vertex(@location(0) index: u32) -> @builtin(position) vec4<f32> {
    return to_shadow(displaced_position(index, field_at(index).x));
}
