// Places each sample of the first nucleus at the radius that encloses its fraction of the particles.
// `sims/nuclei/spherical/cloud.rs` does the same on the CPU.

#include "nuclei/spherical/types.wgsl"

const SATURATION_DENSITY: f32 = 0.16;
const MIN_DENSITY: f32 = 1e-6;

@group(0) @binding(0) var<uniform> sample_count: u32;
// A direction, and in `w` the fraction of the particles that lie further in, negated for a proton.
@group(0) @binding(1) var<storage, read> samples: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> densities: array<vec4<real>>;
@group(0) @binding(3) var<storage, read_write> drawn_points: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> total_field: array<f32>;
@group(0) @binding(5) var<storage, read_write> neutron_field: array<f32>;
@group(0) @binding(6) var<storage, read_write> proton_field: array<f32>;

fn densities_at(point: u32) -> vec2<f32> {
    let pair = vec2(densities[NEUTRONS * GRID_POINTS + point].x, densities[PROTONS * GRID_POINTS + point].x);
    return max(vec2<f32>(pair), vec2(0.0));
}

// The cube of the radius of a cell's inner edge, in grid spacings.
fn cubed(edge: u32) -> f32 {
    return f32(edge * edge * edge);
}

fn particles_in_cell(species: u32, point: u32) -> f32 {
    return densities_at(point)[species] * (cubed(point + 1u) - cubed(point));
}

// The radius, in grid spacings, that encloses `fraction` of a species. The density is taken as even within a cell.
fn radius_enclosing(species: u32, fraction: f32) -> f32 {
    var remaining = 0.0;
    for (var point = 0u; point < GRID_POINTS; point++) {
        remaining += fraction * particles_in_cell(species, point);
    }
    var point = 0u;
    for (; point + 1u < GRID_POINTS && particles_in_cell(species, point) < remaining; point++) {
        remaining -= particles_in_cell(species, point);
    }
    let fraction_of_cell = saturate(remaining / particles_in_cell(species, point));
    return pow(mix(cubed(point), cubed(point + 1u), fraction_of_cell), 1.0 / 3.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= sample_count {
        return;
    }
    let sample = samples[index];
    let radius = radius_enclosing(select(NEUTRONS, PROTONS, sample.w < 0.0), abs(sample.w));
    let grid_position = max(radius - 0.5, 0.0);
    let below = min(u32(grid_position), GRID_POINTS - 2u);
    let here = mix(densities_at(below), densities_at(below + 1u), saturate(grid_position - f32(below)));

    let position = f32(GRID_SPACING * real(radius)) * sample.xyz;
    let size = pow(SATURATION_DENSITY / max(here.x + here.y, MIN_DENSITY), 1.0 / 3.0);
    drawn_points[index] = vec4(position, size);
    total_field[index] = here.x + here.y;
    neutron_field[index] = here.x;
    proton_field[index] = here.y;
}
