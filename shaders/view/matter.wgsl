// Matter as spheres that overlap into one body where it is dense, and shrink to sparks where it is thin.
// `cloud_light.wgsl` then lights the body as a whole.

#include "view/sphere_impostor.wgsl"

// Between these sizes, in the object's point radii, a point turns from a part of a body into a spark.
const DENSE_SIZE = 1.7;
const THIN_SIZE = 3.2;
const SPARK_SIZE = 0.3;
const MIN_RADIUS_PIXELS = 1.0;
// How much darker a sphere's edge is than its middle.
const GRAIN = 0.22;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let point = positions[index / QUAD_VERTICES];
    let centre = to_view(point.xyz);
    let size = mix(min(point.w, DENSE_SIZE), SPARK_SIZE, smoothstep(DENSE_SIZE, THIN_SIZE, point.w));
    let radius = max(size * point_radius(), MIN_RADIUS_PIXELS * pixel_size(-centre.z));
    return sphere_corner(index, centre, select(radius, 0.0, point.w == 0.0));
}

@fragment
fn fragment(in: Fragment) -> Output {
    let off_centre = dot(in.corner, in.corner);
    if off_centre > 1.0 {
        discard;
    }
    return Output(vec4(colour_at(in.level) * (1.0 - GRAIN * view.lighting * off_centre), 1.0), sphere_depth(in));
}
