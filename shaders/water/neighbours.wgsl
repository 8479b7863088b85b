// Sums a term over a particle's neighbours and their images in the walls. `sims/water/pairs.rs` has the equations.
//
// Rather than mirror each neighbour, the particle itself is mirrored and the sum is mirrored back.
// The including file defines the `term` of a pair, and how to `mirror_back` a sum of them.

#include "water/pass.wgsl"

// A run holds about 30 particles. The cap only bounds the time that collapsed or NaN water can take.
const LONGEST_RUN = 2048u;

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

fn sum_near(own: Image, mirrored: bool) -> vec3<f32> {
    let grid = constants.grid;
    let first = cell_coordinates(grid, own.position - grid.radius);
    let last = cell_coordinates(grid, own.position + grid.radius);
    var sum = vec3(0.0);
    for (var y = first.y; y <= last.y; y++) {
        for (var z = first.z; z <= last.z; z++) {
            let cells = run_near(grid, own.position, y, z);
            let start = starts[cells.x];
            let end = min(starts[cells.y], start + LONGEST_RUN);
            for (var index = start; index < end; index++) {
                let other = places[index];
                let offset = own.position - other.xyz;
                let distance_squared = dot(offset, offset);
                let nearness = 1.0 - sqrt(distance_squared) * constants.inverse_support;
                if nearness > 0.0 {
                    let separation = dot(own.velocity - velocity_of(motions[index]), offset);
                    let pair = Pair(other, offset, distance_squared, separation);
                    sum += nearness * nearness * nearness * term(own, pair, mirrored);
                }
            }
        }
    }
    return sum;
}

fn sum_over_neighbours(place: vec4<f32>, velocity: vec3<f32>) -> vec3<f32> {
    var sum = sum_near(Image(place.xyz, place.w, velocity, vec3(1.0), vec3(0.0)), false);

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
        sum += mirror_back(sum_near(image, true), flip);
    }
    return constants.gradient_scale * sum;
}
