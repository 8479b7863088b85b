// What every shader of matter knows of it, and the colours that its three values stand for.
//
// By a field, the first value is the level in the range. By categories, each value is the share of one. In the natural
// look the first is the temperature; for a planet the second runs from metal (-1) through dark rock or water (0) to
// pale rock or ice (1), and the third is the share of ocean.

#include "view/volume_grid.wgsl"

const BY_FIELD = 0u;
const BY_CATEGORY = 1u;
const AS_STAR = 2u;
const AS_ROCKY_PLANET = 3u;
const AS_OCEAN_PLANET = 4u;
// In kelvin: a planet's temperature where its first value is 1.
const TOP_KELVIN = 14000.0;

struct MatterUniform {
    // What lies beyond this corner on every axis is cut away.
    cut_corner: vec3<f32>,
    count: u32,
    // The distance between points at the typical density.
    spacing: f32,
    // One of the five constants above.
    colouring: u32,
    // The temperature of the whitest part of a star.
    top_temperature: f32,
    // Points that are further apart than this many spacings turn into gas.
    max_body_size: f32,
}

@group(0) @binding(4) var<uniform> matter: MatterUniform;

fn is_natural() -> bool {
    return matter.colouring >= AS_STAR;
}

fn is_planet() -> bool {
    return matter.colouring >= AS_ROCKY_PLANET;
}

// The legend's colour for these `values`, in a look that is not natural.
fn legend_colour(values: vec3<f32>) -> vec3<f32> {
    let largest_share = max_element(values);
    let category = select(select(2.0, 1.0, values.y == largest_share), 0.0, values.x == largest_share);
    return colour_at(select(values.x, level_of(category), matter.colouring == BY_CATEGORY));
}

// The light that matter gives off in the natural look. It runs from red through yellow to white as a black body's does,
// but its brightness rises far more slowly, so that one picture can show all temperatures.
fn glow(values: vec3<f32>) -> vec3<f32> {
    let kelvin = select(TOP_KELVIN * values.x, 1750.0 + 5250.0 * values.x, matter.colouring == AS_STAR);
    let warmth = max(kelvin - 1000.0, 0.0) / 2900.0;
    let heat = select(warmth * inverseSqrt(1.0 + 0.16 * warmth * warmth), warmth, matter.colouring == AS_STAR);
    let exposure = 2.0 * heat * heat;
    let response = 1.0 - exp(-exposure * vec3(1.4, 0.62, 0.36));
    return pow(response + 1e-6, vec3(1.0, 2.3, 4.6)) * (1.0 + 0.3 * exposure);
}
