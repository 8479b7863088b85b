// Points as equal, lit spheres.

#include "view/sphere_impostor.wgsl"

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    return sphere_corner(index, to_view(positions[index / QUAD_VERTICES].xyz), point_radius());
}

@fragment
fn fragment(in: Fragment) -> Output {
    if dot(in.corner, in.corner) > 1.0 {
        discard;
    }
    return Output(vec4(shade(in.level, sphere_normal(in), vec3(0.0, 0.0, 1.0)), 1.0), sphere_depth(in));
}
