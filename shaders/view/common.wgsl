// The camera and the colour map, which every shader of the view shares. Colours are linear, and 1 is white.
//
// Bindings 0 and 1 are declared here and binding 2 in `object.wgsl`. A shader's own inputs start at 3.
//
// No large shader has an `if`, `&&` or `||` whose condition is made of uniforms alone. Mesa 22's software adapter
// compiles such a shader again for every draw, and never frees it. Use `select`, or `&` with something that varies.

const PALETTE_ENTRIES = 256u;
const NO_VALUE_COLOUR = vec3(0.08);
// The number of isolines across the range.
const ISOLINES = 24.0;
// What lies beyond the far plane is drawn just in front of it.
const MAX_DEPTH = 0.999999;
const PI = 3.14159265;

// This is fixed when a pipeline is compiled, since a software adapter pays even for a branch that no pixel takes.
override IS_LOW_QUALITY = false;

// What is the same for every object of one viewport.
struct ViewUniform {
    frame_from_world: mat4x4<f32>,
    clip_from_view: mat4x4<f32>,
    world_from_view: mat4x4<f32>,
    // The projection into the sun's shadow map.
    shadow_from_world: mat4x4<f32>,
    bounds_min: vec3<f32>,
    // Target pixels for each point of the interface, which keeps lines equally wide at any resolution.
    pixels_per_point: f32,
    bounds_max: vec3<f32>,
    // How far below the bounds the floor lies. Negative for no floor.
    floor_drop: f32,
    // The direction to the sun, in the world.
    sun: vec3<f32>,
    // The side of a texel of the shadow map in the world, or 0 if nothing casts a shadow.
    shadow_texel: f32,
    // What the frame's liquid absorbs of each colour in an `absorption_length`.
    absorption: vec3<f32>,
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

fn clamp_depth(clip: vec4<f32>) -> vec4<f32> {
    return vec4(clip.xy, min(clip.z, MAX_DEPTH * clip.w), clip.w);
}

// The width of one of the target's pixels at a distance along the view.
fn pixel_size(distance: f32) -> f32 {
    return 2.0 * distance / (view.clip_from_view[1].y * view.pixels.y);
}

// The direction through a pixel of the scene in view space, scaled to a depth of 1.
fn ray_through(pixel: vec2<f32>) -> vec3<f32> {
    let screen = vec2(2.0, -2.0) * (pixel / view.pixels - 0.5);
    return vec3(screen / vec2(view.clip_from_view[0].x, view.clip_from_view[1].y), -1.0);
}

// The distance along the view that a value of the depth buffer stands for.
fn distance_of(depth: f32) -> f32 {
    return view.clip_from_view[3].z / (depth + view.clip_from_view[2].z);
}

fn eye_in_world() -> vec3<f32> {
    return view.world_from_view[3].xyz;
}

fn point_in_world(in_view: vec3<f32>) -> vec3<f32> {
    return (view.world_from_view * vec4(in_view, 1.0)).xyz;
}

fn direction_in_world(in_view: vec3<f32>) -> vec3<f32> {
    return (view.world_from_view * vec4(in_view, 0.0)).xyz;
}

fn direction_in_view(in_world: vec3<f32>) -> vec3<f32> {
    return (vec4(in_world, 0.0) * view.world_from_view).xyz;
}

fn bounds_size() -> vec3<f32> {
    return view.bounds_max - view.bounds_min;
}

fn bounds_centre() -> vec3<f32> {
    return 0.5 * (view.bounds_min + view.bounds_max);
}

fn max_element(vector: vec3<f32>) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn min_element(vector: vec3<f32>) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

// The length by which a liquid's thickness is divided to colour it, so that tanks of all sizes look alike.
fn absorption_length() -> f32 {
    return min_element(bounds_size());
}
