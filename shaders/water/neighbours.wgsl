// Sums a term over a particle's neighbours and their images in the walls. `sims/water/pairs.rs` has the equations.
//
// Rather than mirror each neighbour, the particle itself is mirrored and the sum is mirrored back.
// An obstacle's fixed particles lie behind the water in the same arrays, in cells of their own.
// The including file defines the `term` of a pair, and how to `mirror_back` a sum of them.

// Trusted: every loop is bounded by the grid or by `LONGEST_RUN`. Cells are clamped to the grid as integers, even for
// NaN, and `starts` is a prefix sum over exactly the particles in `places`, so every index is in range.

#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> motions: array<vec4<u32>>;

// The particle, reflected in some walls or in none: position = sign * true position + offset.
struct Image {
    position: vec3<f32>,
    compression: f32,
    velocity: vec3<f32>,
    sign: vec3<f32>,
    offset: vec3<f32>,
}

struct Pair {
    other: vec4<f32>,
    offset: vec3<f32>,
    distance_squared: f32,
    // v.r, negative while they approach.
    separation: f32,
}

// Zero for a particle that is out of reach.
fn weighted_term(own: Image, is_boundary: bool, index: u32) -> vec3<f32> {
    let other = places[index];
    let offset = own.position - other.xyz;
    let distance_squared = dot(offset, offset);
    let pair = Pair(other, offset, distance_squared, dot(own.velocity - velocity_of(motions[index]), offset));
    let nearness = saturate(1.0 - sqrt(distance_squared) * constants.inverse_support);
    return nearness * nearness * nearness * term(own, pair, is_boundary);
}

// Four at a time and with no branch, so that their loads overlap. A small tank has too few threads to hide them.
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

// Sums over the water if `first_cell` is 0, and otherwise over the fixed particles.
fn sum_near(own: Image, is_boundary: bool, first_cell: u32) -> vec3<f32> {
    let grid = constants.grid;
    let first = cell_coordinates(grid, own.position - grid.radius);
    let last = cell_coordinates(grid, own.position + grid.radius);
    var sum = vec3(0.0);
    for (var y = first.y; y <= last.y; y++) {
        for (var z = first.z; z <= last.z; z++) {
            let cells = first_cell + run_near(grid, own.position, y, z);
            let start = starts[cells.x];
            sum += sum_run(own, is_boundary, start, min(starts[cells.y], start + LONGEST_RUN));
        }
    }
    return sum;
}

fn sum_over_lining(own: Image) -> vec3<f32> {
    if all(own.position > constants.lining_low) && all(own.position < constants.lining_high) {
        return sum_near(own, true, clock.fixed_cells);
    }
    return vec3(0.0);
}

fn sum_over_neighbours(place: vec4<f32>, velocity: vec3<f32>) -> vec3<f32> {
    let own = Image(place.xyz, place.w, velocity, vec3(1.0), vec3(0.0));
    var sum = sum_near(own, false, 0u) + sum_over_lining(own);

    // The tank is wide enough that only the nearer wall of each axis can be within reach.
    let wall = select(vec3(0.0), constants.tank, 2.0 * place.xyz > constants.tank);
    let within_reach = select(vec3(0u), vec3(1u, 2u, 4u), abs(place.xyz - wall) < vec3(constants.grid.radius));
    let walls = within_reach.x | within_reach.y | within_reach.z;
    // Every subset of those walls but the empty one.
    for (var subset = walls; subset != 0u; subset = (subset - 1u) & walls) {
        let is_flipped = (vec3(subset) & vec3(1u, 2u, 4u)) != vec3(0u);
        let flip = select(vec3(1.0), vec3(-1.0), is_flipped);
        let offset = select(vec3(0.0), 2.0 * wall, is_flipped);
        let image = Image(flip * place.xyz + offset, place.w, flip * velocity, flip, offset);
        sum += mirror_back(sum_near(image, true, 0u) + sum_over_lining(image), flip);
    }
    return constants.gradient_scale * sum;
}
