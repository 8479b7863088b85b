// The surface of matter's bodies, and the faces of the cut through them.
//
// It is drawn on the far faces of the box round the bodies, so each pixel is shaded once, even from inside.

#include "view/corners.wgsl"
#include "view/field_light.wgsl"
#include "view/matter.wgsl"
#include "view/volume.wgsl"

const METAL_COLOUR = vec3(0.20, 0.20, 0.22);
const DARK_ROCK_COLOUR = vec3(0.05, 0.04, 0.04);
const PALE_ROCK_COLOUR = vec3(0.19, 0.15, 0.12);
const OCEAN_COLOUR = vec3(0.008, 0.06, 0.2);
const ICE_COLOUR = vec3(0.30, 0.40, 0.50);
const AIR_COLOUR = vec3(0.16, 0.40, 0.95);
const PLANET_SUNLIGHT = 1.7;
const STARLIGHT = vec3(0.035, 0.045, 0.07);

// See `view/volume_classify.wgsl`.
@group(0) @binding(7) var<storage, read> occupied: array<u32, 6>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    // The box's corners.
    @location(0) @interpolate(flat, either) low: vec3<f32>,
    @location(1) @interpolate(flat, either) high: vec3<f32>,
}

struct Output {
    @location(0) colour: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let block = f32(BLOCK_SIDE) * grid.voxel;
    let low = grid.origin + block * vec3<f32>(grid.blocks - vec3(occupied[3], occupied[4], occupied[5])) - grid.voxel;
    let high = grid.origin + block * vec3<f32>(vec3(occupied[0], occupied[1], occupied[2])) + grid.voxel;
    let centre = 0.5 * (low + high);
    let normal = face_normal(index / QUAD_VERTICES);
    let is_far = dot(eye_in_object() - mix(low, high, 0.5 + 0.5 * normal), normal) < 0.0;
    let corner = centre + (high - centre) * box_corner(index) * f32(is_far && occupied[0] > 0u);
    // Each pixel gets its own depth, so any will do that the far plane does not cut off.
    let clip = to_clip(to_view(corner));
    return Fragment(vec4(clip.xy, 0.0, clip.w), low, high);
}

// The colour of a planet with these `values`. Its directions are in the world.
fn planet_colour(values: vec3<f32>, normal: vec3<f32>, to_eye: vec3<f32>, is_cut: bool) -> vec3<f32> {
    let paleness = smoothstep(0.15, 0.85, values.y);
    let ground = mix(mix(DARK_ROCK_COLOUR, PALE_ROCK_COLOUR, paleness), METAL_COLOUR, saturate(-values.y));
    let ocean = smoothstep(0.4, 0.6, values.z);
    let ice = ocean * smoothstep(0.45, 0.6, values.y);
    let water = ocean - ice;
    let albedo = mix(ground, mix(OCEAN_COLOUR, ICE_COLOUR, ice), ocean);

    // Hot rock has a dark crust, and glows most between the pieces of that.
    let crust = mix(1.0, mix(1.3, 0.62, paleness), saturate(1.6 - 3.0 * values.x) * select(1.0, 0.3, is_cut));
    let limb = select(0.45 + 0.55 * saturate(dot(normal, to_eye)), 0.85 + 0.2 * dot(normal, view.sun), is_cut);
    let emitted = glow(vec3(values.x * crust, 0.0, 0.0)) * limb;
    // A cut's faces are a diagram, and so are lit even where they face away from the sun.
    let sun = PLANET_SUNLIGHT * SUN_COLOUR;
    let facing = select(saturate(dot(normal, view.sun)), 0.4 + 0.25 * dot(normal, view.sun), is_cut);
    let reflected = albedo * (STARLIGHT + sun * facing) / (1.0 + 6.0 * max_element(emitted));
    let glint = water * 0.035 * sun * highlight(normal, to_eye, 0.5);

    let grazing = 1.0 - saturate(dot(normal, to_eye));
    let air = ocean * grazing * grazing * grazing * AIR_COLOUR * saturate(0.35 + dot(normal, view.sun));
    return emitted + reflected + select(glint + air, vec3(0.0), is_cut);
}

// A star is darker at its limb, and grainy. Its cut faces differ a little, so that the cut has depth.
fn star_colour(values: vec3<f32>, normal: vec3<f32>, to_eye: vec3<f32>, is_cut: bool) -> vec3<f32> {
    let limb = 0.25 + 0.75 * saturate(dot(normal, to_eye));
    let at_surface = (values.x + 0.36 * limb * limb) * (0.6 + 0.8 * values.y);
    let shade = select(1.0, 0.8 + 0.25 * dot(normal, view.sun), is_cut);
    return shade * glow(vec3(select(at_surface, values.x + 0.06, is_cut)));
}

fn body_colour(values: vec3<f32>, normal: vec3<f32>, to_eye: vec3<f32>, is_cut: bool) -> vec3<f32> {
    let shine = select(0.0, shine_at(values.x), matter.colouring == BY_FIELD);
    let by_field = lit_field(legend_colour(values), shine, normal, to_eye, 1.0);
    let as_star = star_colour(values, normal, to_eye, is_cut);
    let as_planet = planet_colour(values, normal, to_eye, is_cut);
    return select(by_field, select(as_star, as_planet, is_planet()), is_natural());
}

@fragment
fn fragment(in: Fragment) -> Output {
    let ray = eye_ray(in.pixel.xy);
    let span = span_in_box(ray, in.low, in.high);

    let far_corner = 1e4 * grid_extent();
    let cut_exits = slab_exits(ray, matter.cut_corner, far_corner);
    let cut = span_in_box(ray, matter.cut_corner, far_corner);
    let entry = first_entry_around(ray, span, select(vec2(span.y), cut, cut.x < cut.y));
    let is_cut = entry.along == cut.y && entry.along < span.y;
    if entry.peak < 0.02 {
        discard;
    }

    // A ray that passes close by is shaded as the edge, and fades with how close it came.
    let is_hit = entry.along < span.y;
    let point = point_on(ray, select(entry.peak_along, entry.along, is_hit));
    let cut_normal = -sign(ray.direction) * vec3<f32>(cut_exits == vec3(cut.y));
    let own_normal = select(normal_at(point, 2.4), normalize(cut_normal), is_cut);
    let normal = direction_in_world(direction_to_view(own_normal));
    let to_eye = -direction_in_world(direction_to_view(ray.direction));
    let colour = body_colour(values_of(texel_at(point)), normal, to_eye, is_cut);

    let nearness = entry.peak / SURFACE_LEVEL;
    let opacity = select(view.lighting * nearness * nearness * nearness, 1.0, is_hit);
    let clip = clamp_depth(to_clip(to_view(point)));
    return Output(opacity * vec4(colour, 1.0), select(1.0, clip.z / clip.w, is_hit));
}
