// The camera, the colour map and the lighting that every object shares. Colours are linear.
//
// Bindings 0 and 1 are declared here and binding 2 in `object.wgsl`. A shader's own inputs start at 3.

const PALETTE_ENTRIES = 256u;
// Lights are fixed to the camera, so that whatever faces the viewer is lit.
const KEY_LIGHT = vec3(-0.42, 0.67, 0.61);
const FILL_LIGHT = vec3(0.8, -0.15, 0.58);
const NO_VALUE_COLOUR = vec3(0.08);
// The number of isolines across the range.
const ISOLINES = 24.0;
const RIM_COLOUR = vec3(0.10, 0.15, 0.24);

// What is the same for every object of one viewport.
struct ViewUniform {
    view_from_frame: mat4x4<f32>,
    clip_from_view: mat4x4<f32>,
    world_from_view: mat4x4<f32>,
    bounds_min: vec3<f32>,
    // Target pixels for each point of the interface, which keeps lines equally wide at any resolution.
    pixels_per_point: f32,
    bounds_max: vec3<f32>,
    // How far below the bounds the floor lies. Negative for no floor.
    floor_drop: f32,
    // The field's values at the two ends of the palette.
    range: vec2<f32>,
    // The size of the scene's texture.
    pixels: vec2<f32>,

    // The members below are switches, each 1 or 0.

    // Off, the palette's colours are shown exactly.
    lighting: f32,
    // The field's high values shine.
    radiance: f32,
    // Each triangle is lit with its own flat normal.
    facets: f32,
    wireframe: f32,
    isolines: f32,
    // Glowing points flash with the first field.
    flashes: f32,
    // The stage is light instead of dark.
    daylight: f32,
}

@group(0) @binding(0) var<uniform> view: ViewUniform;
@group(0) @binding(1) var<uniform> palette: array<vec4<f32>, PALETTE_ENTRIES>;

// Where a value lies in the range, from 0 to 1.
fn level_of(value: f32) -> f32 {
    return saturate((value - view.range.x) / (view.range.y - view.range.x));
}

// Whether `value` is not NaN. It tests the bits, since a compiler may assume that there is no NaN.
fn has_value(value: f32) -> bool {
    return (bitcast<u32>(value) & 0x7fffffffu) <= 0x7f800000u;
}

fn colour_at(level: f32) -> vec3<f32> {
    return palette[min(u32(level * f32(PALETTE_ENTRIES - 1u) + 0.5), PALETTE_ENTRIES - 1u)].rgb;
}

fn to_clip(in_view: vec3<f32>) -> vec4<f32> {
    return view.clip_from_view * vec4(in_view, 1.0);
}

// The width of one of the target's pixels at a distance along the view.
fn pixel_size(distance: f32) -> f32 {
    return 2.0 * distance / (view.clip_from_view[1].y * view.pixels.y);
}

// The length by which a liquid's thickness is divided to colour it, so that tanks of all sizes look alike.
fn absorption_length() -> f32 {
    let size = view.bounds_max - view.bounds_min;
    return min(size.x, min(size.y, size.z));
}

// Lights a glossy surface that gives off the fraction `shine` of its colour itself. Both directions are in view space.
fn lit(colour: vec3<f32>, shine: f32, normal: vec3<f32>, to_eye: vec3<f32>) -> vec3<f32> {
    let key = saturate(0.2 + 0.8 * dot(normal, KEY_LIGHT));
    let diffuse = 0.16 + 0.95 * key * key + 0.16 * saturate(dot(normal, FILL_LIGHT));
    let highlight = 0.22 * pow(saturate(dot(normal, normalize(KEY_LIGHT + to_eye))), 48.0);
    let grazing = 1.0 - saturate(dot(normal, to_eye));
    return colour * mix(diffuse, 1.0, shine) + highlight + grazing * grazing * grazing * RIM_COLOUR;
}

// The colour of a surface whose field is at `level`.
fn shade(level: f32, normal: vec3<f32>, to_eye: vec3<f32>) -> vec3<f32> {
    let colour = colour_at(level);
    return mix(colour, lit(colour, 0.75 * view.radiance * level, normal, to_eye), view.lighting);
}
