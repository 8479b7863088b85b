// Matter's points: how far each is part of a body rather than gas, and its three values.

#include "view/matter.wgsl"
#include "view/random.wgsl"

// A point has wholly turned into gas at this multiple of `max_body_size`.
const THIN_SIZE = 1.4;
// A body turns into gas over this many voxels before the edge of the grid.
const EDGE_VOXELS = 8.0;

@group(0) @binding(5) var<storage, read> points: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read> first_field: array<f32>;
@group(0) @binding(7) var<storage, read> materials: array<f32>;
@group(0) @binding(8) var<storage, read> phases: array<f32>;

// 0 for gas, rising to 1 for a point of a body.
fn body_fraction(point: vec4<f32>) -> f32 {
    let in_grid = point.xyz - grid.origin;
    let from_edge = min_element(min(in_grid, grid_extent() - in_grid) / grid.voxel);
    return (1.0 - smoothstep(1.0, THIN_SIZE, point.w / matter.max_body_size)) * smoothstep(2.0, EDGE_VOXELS, from_edge);
}

fn values_of_point(point: u32) -> vec3<f32> {
    let index = value_index(point);
    let value = first_field[index];
    let by_field = vec3(level_of(value), 0.0, 0.0);
    let by_category = vec3<f32>(vec3(round(value)) == vec3(0.0, 1.0, 2.0));

    // Points keep their order, so this mottling moves with the matter.
    let mottle = random3(point).x;
    let of_star = vec3(saturate(value / matter.top_temperature), mottle, 0.0);
    let is_ocean = (matter.colouring == AS_OCEAN_PLANET) & (materials[index] == 2.0);
    let paleness = select(select(mottle, -1.0, materials[index] == 0.0), f32(phases[index] == 0.0), is_ocean);
    let of_planet = vec3(saturate(value / TOP_KELVIN), paleness, f32(is_ocean));

    let of_field = select(by_field, by_category, matter.colouring == BY_CATEGORY);
    return select(of_field, select(of_star, of_planet, is_planet()), is_natural());
}
