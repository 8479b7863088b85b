// A mesh in its own materials, or glazed in a plain colour. A field may tint it.

#include "view/light.wgsl"
#include "view/mesh.wgsl"

// The full tint, and how much of it is mixed in. A stronger one would flicker with every drop that strikes.
const TINT_COLOUR = vec3(1.0, 0.26, 0.02);
const TINT_STRENGTH = 0.45;
// Where the field is shown, a solid's own colour gives way to it up to this fraction of the full tint.
const FADE_FRACTION = 0.02;
const GLAZE_ROUGHNESS = 0.35;

struct VertexPaint {
    // The place in the maps, from (0, 0) at their top left.
    uv: vec2<f32>,
    // Four bytes: the square root of each channel of the colour, and then 1 if the vertex has a material at all.
    colour: u32,
    // Bytes for the roughness, for `metallic`, and for whether the colour map makes holes.
    finish: u32,
}

@group(0) @binding(4) var<storage, read> values: array<f32>;
@group(0) @binding(5) var<storage, read> paint: array<VertexPaint>;
@group(0) @binding(6) var colour_map: texture_2d<f32>;
@group(0) @binding(7) var finish_map: texture_2d<f32>;
@group(0) @binding(8) var map_sampler: sampler;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) value: f32,
    @location(3) uv: vec2<f32>,
    @location(4) colour: vec3<f32>,
    @location(5) finish: vec3<f32>,
}

@vertex
fn vertex(@location(0) index: u32, @location(1) normal: vec4<f32>) -> Fragment {
    let position = to_view(vertex_position(index));
    let value = select(0.0, values[value_index(index)], object.tint_scale > 0.0);
    let glaze = vec3(GLAZE_ROUGHNESS, 0.0, 0.0);
    let facing = direction_to_view(normal.xyz);
    var out = Fragment(to_clip(position), position, facing, value, vec2(0.0), object.colour, glaze);
    if (object.is_painted > 0.0) & (paint[index].colour != 0u) {
        let root = unpack4x8unorm(paint[index].colour).rgb;
        out.uv = paint[index].uv;
        out.colour = root * root;
        out.finish = unpack4x8unorm(paint[index].finish).xyz;
    }
    return out;
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let mapped_colour = textureSample(colour_map, map_sampler, in.uv);
    let finish = in.finish.xy * textureSample(finish_map, map_sampler, in.uv).gb;
    let is_hole = in.finish.z > 0.5 && mapped_colour.a < 0.5;
    if is_hole | ((object.cut_away > 0.0) & !is_front) {
        discard;
    }
    let normal = normalize(select(-in.normal, in.normal, is_front));
    let tint = saturate(in.value * object.tint_scale);

    // A model in its own materials is not tinted, unless the field is shown.
    let warmth = TINT_STRENGTH * tint * (1.0 - object.shows_field) * (1.0 - object.is_painted);
    // While the field is shown, a model's own colours would be taken for values.
    let colour = mix(mix(in.colour * mapped_colour.rgb, object.colour, object.shows_field), TINT_COLOUR, warmth);
    var light = lit(Material(colour, finish.x, finish.y * (1.0 - object.shows_field)), in.position, normal);
    if object.shows_field * tint > 0.0 {
        let in_field = shade(colour_at(level_of(in.value)), 0.0, in.position, normal);
        light = mix(light, in_field, saturate(tint / FADE_FRACTION));
    }
    return vec4(light, 1.0);
}
