// Sums a term over a particle's neighbours and their images in the walls.
//
// Rather than mirror each neighbour, the particle itself is mirrored and the sum is mirrored back.
// The obstacles' boundary particles follow the water in the same arrays, in cells of their own.
// The including file defines `pair_term`, and how to `mirror_back` a sum of such terms.
//
// This runs without bounds checks, so every loop must stay bounded by the grid or by `MAX_RUN_LENGTH`, and every index
// in range, even for NaN.

#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> cell_starts: array<u32>;
@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> velocities: array<vec4<u32>>;

// The particle, reflected in some walls or in none: position = sign * true position + offset.
struct Image {
    position: vec3<f32>,
    compression: f32,
    velocity: vec3<f32>,
    sign: vec3<f32>,
    offset: vec3<f32>,
}

struct Pair {
    // The neighbour's position and compression.
    other: vec4<f32>,
    // r = x_i - x_j.
    offset: vec3<f32>,
    distance_squared: f32,
    // Negative while the two particles approach.
    v_dot_r: f32,
}

// The term of the neighbour at `index`, times the shape of the kernel's gradient. It is zero out of reach.
fn weighted_term(own: Image, is_boundary: bool, index: u32) -> vec3<f32> {
    let other = positions[index];
    let offset = own.position - other.xyz;
    let distance_squared = dot(offset, offset);
    let pair = Pair(other, offset, distance_squared, dot(own.velocity - velocity_of(velocities[index]), offset));
    let nearness = saturate(1.0 - sqrt(distance_squared) * constants.inverse_support);
    return nearness * nearness * nearness * pair_term(own, pair, is_boundary);
}

// Sums over the particles from `start` to `end`. It takes four at a time and has no branch, so that their loads
// overlap: a small tank has too few threads to hide the latency.
fn sum_run(own: Image, is_boundary: bool, start: u32, end: u32) -> vec3<f32> {
    var sum = vec3(0.0);
    var index = start;
    for (; index + 4u <= end; index += 4u) {
        sum += weighted_term(own, is_boundary, index);
        sum += weighted_term(own, is_boundary, index + 1u);
        sum += weighted_term(own, is_boundary, index + 2u);
        sum += weighted_term(own, is_boundary, index + 3u);
    }
    for (; index < end; index++) {
        sum += weighted_term(own, is_boundary, index);
    }
    return sum;
}

// Sums over the water if `first_cell` is 0, and otherwise over the boundary particles.
fn sum_near(own: Image, is_boundary: bool, first_cell: u32) -> vec3<f32> {
    let grid = constants.grid;
    let first = cell_coordinates(grid, own.position - grid.radius);
    let last = cell_coordinates(grid, own.position + grid.radius);
    var sum = vec3(0.0);
    for (var y = first.y; y <= last.y; y++) {
        for (var z = first.z; z <= last.z; z++) {
            let cells = first_cell + run_near(grid, own.position, y, z);
            let start = cell_starts[cells.x];
            sum += sum_run(own, is_boundary, start, min(cell_starts[cells.y], start + MAX_RUN_LENGTH));
        }
    }
    return sum;
}

fn sum_over_boundary_particles(own: Image) -> vec3<f32> {
    if all(own.position > constants.boundary_min) && all(own.position < constants.boundary_max) {
        return sum_near(own, true, clock.first_boundary_cell);
    }
    return vec3(0.0);
}

// The sum of `pair_term` times a particle's volume times the kernel's gradient factor, over the water, the boundary
// particles and the images of both.
fn sum_over_neighbours(packed_position: vec4<f32>, velocity: vec3<f32>) -> vec3<f32> {
    let own = Image(packed_position.xyz, packed_position.w, velocity, vec3(1.0), vec3(0.0));
    var sum = sum_near(own, false, 0u) + sum_over_boundary_particles(own);

    // The tank is wide enough that only the nearer wall of each axis can be within reach.
    let wall = select(vec3(0.0), constants.tank_size, 2.0 * packed_position.xyz > constants.tank_size);
    let is_within_reach = abs(packed_position.xyz - wall) < vec3(constants.grid.radius);
    let wall_bits = select(vec3(0u), vec3(1u, 2u, 4u), is_within_reach);
    let walls = wall_bits.x | wall_bits.y | wall_bits.z;
    // There is one image for each subset of those walls but the empty one.
    for (var subset = walls; subset != 0u; subset = (subset - 1u) & walls) {
        let is_flipped = (vec3(subset) & vec3(1u, 2u, 4u)) != vec3(0u);
        let flip = select(vec3(1.0), vec3(-1.0), is_flipped);
        let offset = select(vec3(0.0), 2.0 * wall, is_flipped);
        let image = Image(flip * packed_position.xyz + offset, packed_position.w, flip * velocity, flip, offset);
        sum += mirror_back(sum_near(image, true, 0u) + sum_over_boundary_particles(image), flip);
    }
    return constants.gradient_scale * sum;
}
