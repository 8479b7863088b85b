// A glazed mesh in a plain colour, which a field may tint.

#include "view/mesh.wgsl"

// The colours of half and of the full tint. Both show through water.
const HALF_TINT_COLOUR = vec3(1.0, 0.36, 0.03);
const FULL_TINT_COLOUR = vec3(0.85, 0.02, 0.02);
// Where the field is shown, a solid's own colour gives way to it up to this fraction of the full tint.
const FADE_FRACTION = 0.02;

@group(0) @binding(4) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) value: f32,
}

@vertex
fn vertex(@location(0) index: u32, @location(1) normal: vec4<f32>) -> Fragment {
    let position = to_view(vertex_position(index));
    let value = select(0.0, values[value_index(index)], object.tint_scale > 0.0);
    return Fragment(to_clip(position), position, direction_to_view(normal.xyz), value);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    if object.cut_away > 0.0 && !is_front {
        discard;
    }
    let normal = normalize(select(-in.normal, in.normal, is_front));
    let to_eye = normalize(-in.position);
    let tint = saturate(in.value * object.tint_scale);

    if object.shows_field > 0.0 {
        let plain = lit(object.colour, 0.0, normal, to_eye);
        return vec4(mix(plain, shade(level_of(in.value), normal, to_eye), saturate(tint / FADE_FRACTION)), 1.0);
    }
    let warmed = mix(object.colour, HALF_TINT_COLOUR, saturate(2.0 * tint));
    return vec4(lit(mix(warmed, FULL_TINT_COLOUR, saturate(2.0 * tint - 1.0)), 0.0, normal, to_eye), 1.0);
}
