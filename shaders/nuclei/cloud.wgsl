// Places each sample of the first nucleus at the radius that holds its share of the particles. The twin of `cloud.rs`.

#include "nuclei/types.wgsl"

const SATURATION: f32 = 0.16;
const THINNEST: f32 = 1e-6;

// A point beyond this corner on every axis is hidden.
@group(0) @binding(0) var<uniform> cut: vec4<f32>;
// A direction and a share, which is negative for a proton.
@group(0) @binding(1) var<storage, read> seeds: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> densities: array<vec4<real>>;
@group(0) @binding(3) var<storage, read_write> drawn: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> total_field: array<f32>;
@group(0) @binding(5) var<storage, read_write> neutron_field: array<f32>;
@group(0) @binding(6) var<storage, read_write> proton_field: array<f32>;

fn densities_at(point: u32) -> vec2<f32> {
    let pair = vec2(densities[NEUTRONS * POINTS + point].x, densities[PROTONS * POINTS + point].x);
    return max(vec2<f32>(pair), vec2(0.0));
}

// In spacings.
fn cubed(edge: u32) -> f32 {
    return f32(edge * edge * edge);
}

fn content_of(species: u32, point: u32) -> f32 {
    return densities_at(point)[species] * (cubed(point + 1u) - cubed(point));
}

// In spacings. The density is taken as even within a cell.
fn radius_holding(species: u32, part: f32) -> f32 {
    var left = 0.0;
    for (var point = 0u; point < POINTS; point++) {
        left += part * content_of(species, point);
    }
    var point = 0u;
    for (; point + 1u < POINTS && content_of(species, point) < left; point++) {
        left -= content_of(species, point);
    }
    return pow(mix(cubed(point), cubed(point + 1u), saturate(left / content_of(species, point))), 1.0 / 3.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= arrayLength(&seeds) {
        return;
    }
    let seed = seeds[index];
    let radius = radius_holding(select(NEUTRONS, PROTONS, seed.w < 0.0), abs(seed.w));
    let place = max(radius - 0.5, 0.0);
    let below = min(u32(place), POINTS - 2u);
    let here = mix(densities_at(below), densities_at(below + 1u), saturate(place - f32(below)));

    let position = f32(SPACING * real(radius)) * seed.xyz;
    let size = pow(SATURATION / max(here.x + here.y, THINNEST), 1.0 / 3.0);
    drawn[index] = vec4(position, select(size, 0.0, all(position > cut.xyz)));
    total_field[index] = here.x + here.y;
    neutron_field[index] = here.x;
    proton_field[index] = here.y;
}
