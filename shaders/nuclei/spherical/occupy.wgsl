// A workgroup for each species of each nucleus distributes its particles among the levels.
// `sims/nuclei/spherical/occupations.rs` does the same on the CPU, and documents the constants.

#include "nuclei/spherical/pass.wgsl"
#include "nuclei/pairing.wgsl"
#include "nuclei/sum.wgsl"

const LEVELS = CHANNEL_COUNT * BASIS_SIZE;
const SUM_THREADS = GRID_POINTS;
const MAX_FERMI_LEVEL: real = 200.0;
const BISECTIONS = 50u;

@group(0) @binding(4) var<storage, read> levels: array<real>;
// The particles in each level.
@group(0) @binding(5) var<storage, read_write> particles: array<real>;

// The particles and the pairing energy of a level at `height` above the Fermi level.
fn paired(level: u32, height: real, full_gap: real) -> vec2<real> {
    if height > WINDOW_CUTOFF {
        return vec2<real>();
    }
    let gap = windowed(full_gap, height);
    let found = paired_level(height, gap * gap);
    return degeneracy_of(level / BASIS_SIZE) * vec2(found.occupation, -gap * gap / (4.0 * found.energy));
}

// Finds the BCS occupations by bisection. Returns the Fermi level and the pairing energy.
fn fill_with_pairing(first: u32, lane: u32, count: real, gap: real) -> vec2<real> {
    var fermi_level = real(0.0);
    var step = MAX_FERMI_LEVEL;
    var totals = vec4<real>();
    for (var bisection = 0u; bisection < BISECTIONS; bisection++) {
        if bisection > 0u {
            step /= 2.0;
            fermi_level += select(-step, step, totals.x < count);
        }
        var own = vec2<real>();
        for (var level = lane; level < LEVELS; level += GRID_POINTS) {
            let found = paired(level, levels[first + level] - fermi_level, gap);
            particles[first + level] = found.x;
            own += found;
        }
        totals = sum_over_group(lane, vec4(own, vec2<real>()));
    }
    return vec2(fermi_level, totals.y);
}

// Fills the levels from the lowest up. Returns the level that takes the last particle, and a pairing energy of zero.
fn fill_lowest_first(first: u32, lane: u32, count: real) -> vec2<real> {
    var highest = real(0.0);
    for (var level = lane; level < LEVELS; level += GRID_POINTS) {
        let energy = levels[first + level];
        var remaining = count;
        for (var other = 0u; other < LEVELS && remaining > 0.0; other++) {
            let other_energy = levels[first + other];
            if other_energy < energy || (other_energy == energy && other < level) {
                remaining -= degeneracy_of(other / BASIS_SIZE);
            }
        }
        let taken = clamp(remaining, 0.0, degeneracy_of(level / BASIS_SIZE));
        particles[first + level] = taken;
        highest = select(highest, energy, taken > 0.0 && taken == remaining);
    }
    return sum_over_group(lane, vec4(highest, vec3<real>())).xy;
}

@compute @workgroup_size(GRID_POINTS)
fn main(thread: Thread) {
    let nucleus = range.first + group_index(thread) / SPECIES_COUNT;
    let species = group_index(thread) % SPECIES_COUNT;
    if !workgroup_uniform(thread.lane, is_active(nucleus)) {
        return;
    }
    let first = (nucleus * SPECIES_COUNT + species) * LEVELS;
    let count = nuclei[nucleus].counts[species];
    let gap = nuclei[nucleus].gaps[species];
    var found: vec2<real>;
    if workgroup_uniform(thread.lane, gap > 0.0) {
        found = fill_with_pairing(first, thread.lane, count, gap);
    } else {
        found = fill_lowest_first(first, thread.lane, count);
    }
    if thread.lane == 0u && is_running(nucleus) {
        outcomes[nucleus].fermi_levels[species] = found.x;
        outcomes[nucleus].pairing[species] = found.y;
    }
}
