// The load of a contact on a moving body, with a workgroup for each pair of that body and another solid.
// `sims/water/bodies/contacts.rs` has the method, and documents the constants.

#include "water/distance_field.wgsl"
#include "water/loads.wgsl"

const CFL_NUMBER: f32 = 0.6;
const CONTACT_GAIN: f32 = 0.3;
const MAX_PARTING_MACH_NUMBER: f32 = 0.01;
const MIN_BORNE_WEIGHTS: f32 = 12.0;
const SHALLOW_DEPTH: f32 = 1.5;
const FRICTION_COEFFICIENT: f32 = 0.4;
const MIN_MOBILITY: f32 = 0.25;
const WALLS_PAIR = 0u;

@group(0) @binding(6) var<storage, read> contact_points: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> pair_loads: array<PairLoad>;

// One side of a contact. What is not free cannot be moved, so its inverses are zero.
struct Party {
    centre: vec3<f32>,
    velocity: vec3<f32>,
    angular_velocity: vec3<f32>,
    inverse_mass: f32,
    free_translation: vec3<f32>,
    inverse_inertia: mat3x3<f32>,
}

fn party_of(body: u32) -> Party {
    var party = Party();
    party.centre = states[body].centre;
    party.velocity = states[body].velocity;
    party.angular_velocity = states[body].angular_velocity;
    if specs[body].kind == FREE {
        party.inverse_mass = 1.0 / specs[body].mass;
        party.free_translation = specs[body].free_translation;
        party.inverse_inertia = inverse_inertia_at(specs[body], states[body].orientation);
    }
    return party;
}

// The acceleration along `direction` that a unit force along it gives the party's `point`.
fn mobility(party: Party, point: vec3<f32>, direction: vec3<f32>) -> f32 {
    let lever = cross(point - party.centre, direction);
    let sliding = party.inverse_mass * dot(direction, party.free_translation * direction);
    return max(sliding + dot(lever, party.inverse_inertia * lever), MIN_MOBILITY * party.inverse_mass);
}

fn point_velocity(party: Party, point: vec3<f32>) -> vec3<f32> {
    return party.velocity + cross(party.angular_velocity, point - party.centre);
}

// The force on a `point` of `own` that is `depth` inside `other`, whose outward normal there is `normal`.
fn point_force(own: Party, other: Party, point: vec3<f32>, depth: f32, normal: vec3<f32>) -> vec3<f32> {
    let cfl_step = constants.step_fraction * CFL_NUMBER * constants.smoothing_length / constants.sound_speed;
    let rate = CONTACT_GAIN / min(cfl_step, constants.max_step);
    let velocity = point_velocity(own, point) - point_velocity(other, point);

    let max_parting_speed =
        max(MAX_PARTING_MACH_NUMBER * constants.sound_speed, MIN_BORNE_WEIGHTS * length(constants.gravity) / rate);
    let parting_speed = min(rate * depth, max_parting_speed)
        + rate * max(depth - SHALLOW_DEPTH * constants.spacing, 0.0);
    let normal_mobility = mobility(own, point, normal) + mobility(other, point, normal);
    let push = rate * max(parting_speed - dot(velocity, normal), 0.0) / normal_mobility;

    let sliding_velocity = velocity - dot(velocity, normal) * normal;
    let sliding = normalize_or_zero(sliding_velocity);
    let sliding_mobility = mobility(own, point, sliding) + mobility(other, point, sliding);
    let friction = min(FRICTION_COEFFICIENT * push, rate * length(sliding_velocity) / sliding_mobility);
    return push * normal - friction * sliding;
}

// The inward normal of the nearest wall in xyz, and the distance from it in w.
fn sample_walls(point: vec3<f32>) -> vec4<f32> {
    let to_low = point - vec3(clock.piston_x, 0.0, 0.0);
    let to_high = constants.tank_size - point;
    let to_walls = min(to_low, to_high);
    let nearest = min(to_walls.x, min(to_walls.y, to_walls.z));
    let is_nearest = to_walls == vec3(nearest);
    let is_first_nearest = vec3(is_nearest.x, is_nearest.y && !is_nearest.x, !is_nearest.x && !is_nearest.y);
    return vec4(select(vec3(0.0), select(vec3(-1.0), vec3(1.0), to_low < to_high), is_first_nearest), nearest);
}

// The moving body that an index in a row of pairs stands for.
fn body_of_pair(pair: u32) -> u32 {
    return constants.first_moving + pair - FIRST_MOVING_PAIR;
}

fn may_touch(body: u32, pair: u32) -> bool {
    let centre = states[body].centre;
    let radius = specs[body].radius;
    let is_free = specs[body].kind == FREE;
    if pair == WALLS_PAIR {
        return is_free && sample_walls(centre).w < radius;
    }
    if pair < FIRST_MOVING_PAIR {
        let grid = constants.field_grid;
        let nearest = clamp(centre, grid.origin, grid.origin + grid.cell * vec3<f32>(grid.nodes));
        return is_free && grid.node_count > 0u && all(abs(centre - nearest) < vec3(radius));
    }
    let other = body_of_pair(pair);
    let is_near = distance(centre, states[other].centre) <= radius + specs[other].radius;
    return other != body && (is_free || specs[other].kind == FREE) && is_near;
}

fn sample_solid(pair: u32, point: vec3<f32>) -> vec4<f32> {
    if pair == WALLS_PAIR {
        return sample_walls(point);
    }
    if pair < FIRST_MOVING_PAIR {
        return sample_fixed(point);
    }
    return sample_moving(body_of_pair(pair), point);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row_length = FIRST_MOVING_PAIR + constants.first_inlet - constants.first_moving;
    let body = constants.first_moving + group_index(thread) / row_length;
    let pair = group_index(thread) % row_length;
    let has_work = body < constants.first_inlet && clock.running != 0u;

    // The loads of the thread's points times their depths, and the sum of those depths.
    var weighted = Load();
    var other = Party();
    if has_work && may_touch(body, pair) {
        let own = party_of(body);
        if pair >= FIRST_MOVING_PAIR {
            other = party_of(body_of_pair(pair));
        }
        for (var index = thread.lane; index < specs[body].contact_point_count; index += GROUP_SIZE) {
            let arm = rotate(states[body].orientation, contact_points[specs[body].first_contact_point + index].xyz);
            let field = sample_solid(pair, own.centre + arm);
            let depth = -field.w;
            if depth > 0.0 {
                let force = depth * point_force(own, other, own.centre + arm, depth, normalize_or_zero(field.xyz));
                weighted = add_loads(weighted, Load(force, depth, cross(arm, force)));
            }
        }
    }

    let total = sum_loads(thread.lane, weighted);
    if has_work && thread.lane == 0u {
        let scale = select(0.0, 1.0 / total.weight, total.weight > 0.0);
        let force = scale * total.force;
        let torque = scale * total.torque;
        pair_loads[group_index(thread)] = PairLoad(force, torque, -torque - cross(states[body].centre - other.centre, force));
    }
}
