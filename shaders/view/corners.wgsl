// Geometry that is made from a vertex's index alone, so that it needs no vertex buffer.

const QUAD_VERTICES = 6u;

// A corner of the square from -1 to 1, drawn as two triangles.
fn quad_corner(vertex: u32) -> vec2<f32> {
    // Bit n of each mask says whether the square's n-th vertex is on the high side.
    let is_high = (vec2(0x32u, 0x2cu) >> vec2(vertex % QUAD_VERTICES)) & vec2(1u);
    return 2.0 * vec2<f32>(is_high) - 1.0;
}

// A corner of one triangle that covers the whole target.
fn screen_corner(vertex: u32) -> vec2<f32> {
    return 4.0 * vec2<f32>(vec2(vertex & 1u, vertex >> 1u)) - 1.0;
}

// The outward normal of a box's face with this index, from 0 to 5.
fn face_normal(face: u32) -> vec3<f32> {
    return permute_axes(vec3(2.0 * f32(face % 2u) - 1.0, 0.0, 0.0), face / 2u);
}

// Vertex number `index` of the six faces of the box from -1 to 1.
fn box_corner(index: u32) -> vec3<f32> {
    let face = index / QUAD_VERTICES;
    return face_normal(face) + permute_axes(vec3(0.0, quad_corner(index)), face / 2u);
}

// Moves the first component to `axis`, and the others after it.
fn permute_axes(point: vec3<f32>, axis: u32) -> vec3<f32> {
    return select(select(point, point.zxy, axis == 1u), point.yzx, axis == 2u);
}
