// Gives birth to flecks round each of the liquid's particles, by how much air it traps and how far it has broken away.
//
// The volume at six points round the particle stands in for its neighbours. A picture that does not follow from an
// earlier one gets the flecks that the present flow would have made in a while, scattered as they would be by now.

#include "common/dispatch.wgsl"
#include "view/random.wgsl"
#include "view/whitewater.wgsl"

// The distance to the points that stand in for neighbours, in `grain`s.
const NEIGHBOUR_DISTANCE = 2.0;
// Between these, a potential goes from making no flecks to making the most. Speeds are fractions of the top speed.
const TRAPPED_AIR_RANGE = vec2(0.025, 0.15);
const SPEED_RANGE = vec2(0.03, 0.3);
// With fewer `grain`s than this in the distance that the top speed covers in a `time_scale`, even a smooth flow differs
// much between neighbours. Trapped air then counts for less, by up to the second factor.
const FINE_GRAINS = 100.0;
const MAX_COARSENESS = 1.7;
// The births in a `time_scale` at the most trapped air and for a lone drop, in `flecks_per_particle`s.
const TRAPPED_AIR_RATE = 7.0;
const BREAKUP_RATE = 7.0;
// The time for which a fresh picture's flecks are born, in `time_scale`s.
const FRESH_TIME = 0.45;
const LIFE_RANGE = vec2(0.5, 3.5);
const MAX_BIRTHS = 96u;

@group(0) @binding(7) var<uniform> whitewater: WhitewaterUniform;
@group(0) @binding(8) var<storage, read_write> flecks: array<Fleck>;
@group(0) @binding(9) var<storage, read_write> births: atomic<u32>;
@group(0) @binding(10) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(11) var<storage, read> velocities: array<vec4<f32>>;

// The rate at which a particle makes flecks, in `flecks_per_particle`s for each `time_scale`.
fn birth_rate(position: vec3<f32>, velocity: vec3<f32>) -> f32 {
    var trapped_air = 0.0;
    var fullness = 0.0;
    for (var side = 0u; side < 6u; side++) {
        let direction = vec3<f32>(vec3(side / 2u) == vec3(0u, 1u, 2u)) * (2.0 * f32(side % 2u) - 1.0);
        let texel = texel_at(position + NEIGHBOUR_DISTANCE * grain() * direction);
        let approach = (velocity - velocity_in(texel)) / liquid.top_speed;
        // Equation 2 of the paper: what runs into the particle counts twice, and what leaves it does not count.
        trapped_air += saturate(texel.x) * (length(approach) + dot(approach, direction)) / 6.0;
        fullness += saturate(texel.x) / 6.0;
    }

    let has_air = 1.0 - smoothstep(0.85, 0.99, fullness);
    let is_airborne = smoothstep(1.5, 3.5, (position.y - grid.origin.y) / grain());
    let breakup = (1.0 - smoothstep(0.08, 0.36, fullness)) * mix(0.12, 1.0, is_airborne);
    let energy = smoothstep(SPEED_RANGE.x, SPEED_RANGE.y, length(velocity) / liquid.top_speed);
    let coarseness = clamp(FINE_GRAINS * grain() / (liquid.top_speed * liquid.time_scale), 1.0, MAX_COARSENESS);
    let trapping = smoothstep(TRAPPED_AIR_RANGE.x, TRAPPED_AIR_RANGE.y, trapped_air / coarseness);
    return TRAPPED_AIR_RATE * trapping * has_air * energy + BREAKUP_RATE * breakup * max(energy, 0.3 * is_airborne);
}

// A random point that is likelier near the origin, and within 1 of it on each axis.
fn scatter(seed: u32) -> vec3<f32> {
    return random3(seed) + random3(seed ^ 0x9e3779b9u) - 1.0;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if ((particle >= liquid.count) | (liquid.honey > 0.0)) || !is_in_use(positions[particle].xyz) {
        return;
    }
    let position = positions[particle].xyz;
    let velocity = velocities[particle].xyz;

    // Particles have no lasting order, so the seed comes from the position.
    let bits = bitcast<vec3<u32>>(position);
    let seed = hash(bits.x ^ hash(bits.y ^ hash(bits.z)));
    let duration = select(liquid.time_step / liquid.time_scale, FRESH_TIME, liquid.is_fresh != 0u);
    let expected = birth_rate(position, velocity) * duration * whitewater.flecks_per_particle;
    let count = min(u32(expected + f32(hash(seed) >> 8u) / 16777216.0), MAX_BIRTHS);
    if count == 0u {
        return;
    }

    let first = atomicAdd(&births, count);
    for (var birth = 0u; birth < count; birth++) {
        let own_seed = seed + 4u * birth;
        let random = random3(own_seed + 1u);
        let kick = 0.085 * (length(velocity) + 0.1 * liquid.top_speed) * scatter(own_seed + 2u);
        let age = random.z * duration * liquid.time_scale;
        let streak = velocity * scatter(own_seed + 4u).x * min(0.25 * age, 0.04 * liquid.time_scale);
        let place = position + 1.1 * grain() * scatter(own_seed + 3u) + kick * age + streak;
        let life = mix(LIFE_RANGE.x, LIFE_RANGE.y, random.x * random.x);
        let size = 0.6 + 1.6 * pow(random.y, 9.0);
        flecks[(first + birth) % whitewater.capacity] = Fleck(place, life, velocity + kick, size);
    }
}
