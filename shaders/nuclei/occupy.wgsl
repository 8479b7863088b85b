// A workgroup for each species of each nucleus shares its particles out among the levels.

#include "nuclei/pass.wgsl"
#include "nuclei/sum.wgsl"

const LEVELS = CHANNELS * SIDE;
// Pairing fades out at this height above the Fermi level, over this width, and is nothing beyond the last.
const WINDOW: real = 5.0;
const WINDOW_EDGE: real = 0.5;
const WINDOW_END: real = 15.0;
const WIDEST_FERMI_LEVEL: real = 200.0;
const BISECTIONS = 50u;

@group(0) @binding(4) var<storage, read> levels: array<real>;
// The particles in each level.
@group(0) @binding(5) var<storage, read_write> particles: array<real>;

// A level's particles and pairing energy.
fn paired(level: u32, height: real, full_gap: real) -> vec2<real> {
    if height > WINDOW_END {
        return vec2<real>();
    }
    let gap = full_gap / (1.0 + real_exp((height - WINDOW) / WINDOW_EDGE));
    let energy = sqrt(height * height + gap * gap);
    // The smaller of u^2 and v^2, in a form that does not cancel.
    let smaller = gap * gap / (2.0 * energy * (energy + abs(height)));
    return capacity_of(level / SIDE) * vec2(select(1.0 - smaller, smaller, height > 0.0), -gap * gap / (4.0 * energy));
}

// Gives the Fermi level and the pairing energy.
fn pair_up(first: u32, lane: u32, count: real, gap: real) -> vec2<real> {
    var fermi_level = real(0.0);
    var reach = WIDEST_FERMI_LEVEL;
    var totals = vec4<real>();
    for (var bisection = 0u; bisection < BISECTIONS; bisection++) {
        if bisection > 0u {
            reach /= 2.0;
            fermi_level += select(-reach, reach, totals.x < count);
        }
        var own = vec2<real>();
        for (var level = lane; level < LEVELS; level += POINTS) {
            let found = paired(level, levels[first + level] - fermi_level, gap);
            particles[first + level] = found.x;
            own += found;
        }
        totals = sum_over_group(lane, vec4(own, vec2<real>()));
    }
    return vec2(fermi_level, totals.y);
}

// The same without pairing. The Fermi level is the one that takes the last particle.
fn fill_up(first: u32, lane: u32, count: real) -> vec2<real> {
    var highest = real(0.0);
    for (var level = lane; level < LEVELS; level += POINTS) {
        let energy = levels[first + level];
        var left = count;
        for (var other = 0u; other < LEVELS && left > 0.0; other++) {
            let rival = levels[first + other];
            if rival < energy || (rival == energy && other < level) {
                left -= capacity_of(other / SIDE);
            }
        }
        let taken = clamp(left, 0.0, capacity_of(level / SIDE));
        particles[first + level] = taken;
        highest = select(highest, energy, taken > 0.0 && taken == left);
    }
    return sum_over_group(lane, vec4(highest, vec3<real>())).xy;
}

@compute @workgroup_size(POINTS)
fn main(thread: Thread) {
    let nucleus = share.first + group_index(thread) / SPECIES;
    let species = group_index(thread) % SPECIES;
    if !for_whole_group(thread.lane, takes_part(nucleus)) {
        return;
    }
    let first = (nucleus * SPECIES + species) * LEVELS;
    let count = nuclei[nucleus].counts[species];
    let gap = nuclei[nucleus].gaps[species];
    var found: vec2<real>;
    if for_whole_group(thread.lane, gap > 0.0) {
        found = pair_up(first, thread.lane, count, gap);
    } else {
        found = fill_up(first, thread.lane, count);
    }
    if thread.lane == 0u && is_running(nucleus) {
        outcomes[nucleus].fermi_levels[species] = found.x;
        outcomes[nucleus].pairing[species] = found.y;
    }
}
