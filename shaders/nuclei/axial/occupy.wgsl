// A workgroup for each species in each slot distributes its particles among the levels.
// `sims/nuclei/axial/pairing.rs` does the same on the CPU, and documents the method.

#include "nuclei/axial/pass.wgsl"
#include "nuclei/pairing.wgsl"
#include "nuclei/sum.wgsl"

const SUM_THREADS = 128u;
const MIN_GAP: real = 1e-3;
const MAX_GAP: real = 8.0;
const MIN_WINDOW: real = 1.0;
const MAX_ROOT_STEPS = 100u;
// A root is found when a step changes it by less than this many times `EPSILON`.
const ROOT_TOLERANCE: real = 100.0;

@group(0) @binding(6) var<storage, read> levels: array<real>;
// Each level's v^2. While the gap is sought, this holds the level's weight in the window.
@group(0) @binding(7) var<storage, read_write> occupations: array<real>;

// One species' levels, and what is to fill them.
struct Spectrum {
    first: u32,
    pairs: real,
    force: PairingForce,
    // The energy that the window is measured from.
    middle: real,
}

// The search for the root of a rising function.
struct Search {
    bracket: vec2<real>,
    guess: real,
    last_step: real,
    is_done: bool,
}

// The Fermi level above the window's middle, and the gap equation's value and slope.
struct GapEquation {
    fermi_level: real,
    value: real,
    slope: real,
}

fn search_from(bracket: vec2<real>, guess: real) -> Search {
    return Search(bracket, guess, bracket.y - bracket.x, false);
}

// The search after the function's value and slope at its guess are known.
fn searched(search: Search, value: real, slope: real) -> Search {
    let guess = search.guess;
    let bracket = select(vec2(guess, search.bracket.y), vec2(search.bracket.x, guess), value > 0.0);
    let newton = guess - value / slope;
    if abs(newton - guess) < ROOT_TOLERANCE * EPSILON || bracket.y - bracket.x < ROOT_TOLERANCE * EPSILON {
        return Search(bracket, guess, 0.0, true);
    }
    let trusts_newton = bracket.x < newton && newton < bracket.y && 2.0 * abs(newton - guess) < search.last_step;
    let next = select(0.5 * (bracket.x + bracket.y), newton, trusts_newton);
    return Search(bracket, next, abs(next - guess), false);
}

// The members of `Sums`, with the gap's square given. Every thread must call this.
fn sums_at(lane: u32, spectrum: Spectrum, fermi_level: real, squared_gap: real) -> vec4<real> {
    var own = vec4<real>();
    var whole_pairs = real(0.0);
    for (var level = spectrum.first + lane; level < spectrum.first + sizes.levels; level += SUM_THREADS) {
        let weight = occupations[level];
        if weight > 0.0 {
            let height = levels[level] - spectrum.middle - fermi_level;
            let paired = paired_level(height, weight * squared_gap);
            let reciprocal = 1.0 / paired.energy;
            let over_cube = weight * reciprocal * reciprocal * reciprocal;
            let excess = select(-paired.smaller_amplitude, paired.smaller_amplitude, height > 0.0);
            own += vec4(excess, 0.5 * squared_gap * over_cube, 0.5 * weight * reciprocal, -0.25 * weight * over_cube);
            whole_pairs += real(f32(height <= 0.0));
        }
    }
    // The whole pairs are counted apart, or rounding would swamp what a small gap adds.
    let excess_pairs = sum_over_group(lane, vec4(whole_pairs)).x - spectrum.pairs;
    return sum_over_group(lane, own) + vec4(excess_pairs, vec3<real>());
}

// The gap equation at the Fermi level that gives the right number of particles. Every thread must call this.
fn gap_equation(lane: u32, spectrum: Spectrum, fermi_guess: real, squared_gap: real) -> GapEquation {
    var search = search_from(vec2(-2.0, 2.0) * PAIRING_WINDOW, fermi_guess);
    var sums = vec4<real>();
    for (var step = 0u; step < MAX_ROOT_STEPS; step++) {
        sums = sums_at(lane, spectrum, search.guess, squared_gap);
        search = searched(search, sums.x, sums.y);
        if workgroup_uniform(lane, search.is_done) {
            break;
        }
    }
    let ratio = 1.0 / (spectrum.force.strength * sums.z * spectrum.force.strength * sums.z);
    return GapEquation(search.guess, ratio - 1.0, -2.0 * ratio * sums.w / sums.z);
}

// Returns the Fermi level above the window's middle, and the gap's square, which is zero if there is no gap. Every
// thread must call this.
fn solve_gap(lane: u32, spectrum: Spectrum) -> vec2<real> {
    let shift = PAIRING_WINDOW - clamp(spectrum.force.continuum - spectrum.middle, MIN_WINDOW, PAIRING_WINDOW);
    for (var level = spectrum.first + lane; level < spectrum.first + sizes.levels; level += SUM_THREADS) {
        let height = levels[level] - spectrum.middle;
        let weight = windowed(1.0, min(height, WINDOW_CUTOFF) + shift);
        occupations[level] = select(weight, real(0.0), height > WINDOW_CUTOFF);
    }
    var equation = gap_equation(lane, spectrum, 0.0, MIN_GAP * MIN_GAP);
    var squared_gap = real(0.0);
    if workgroup_uniform(lane, equation.value < 0.0) {
        var search = search_from(vec2(MIN_GAP * MIN_GAP, MAX_GAP * MAX_GAP), 1.0);
        for (var step = 0u; step < MAX_ROOT_STEPS; step++) {
            equation = gap_equation(lane, spectrum, equation.fermi_level, search.guess);
            search = searched(search, equation.value, equation.slope);
            if workgroup_uniform(lane, search.is_done) {
                break;
            }
        }
        squared_gap = search.guess;
    }
    return vec2(equation.fermi_level, squared_gap);
}

// The pairs that are left for a `level` when the lower ones are full. It is at most -1 for all far enough above.
fn pairs_left(first: u32, level: u32, pairs: real) -> real {
    let energy = levels[level];
    var below = 0u;
    let enough = u32(pairs) + 2u;
    for (var other = first; other < first + sizes.levels && below < enough; other++) {
        below += u32(levels[other] < energy || (levels[other] == energy && other < level));
    }
    return pairs - real(below);
}

// Fills the levels from the lowest up. Returns the last that holds a particle, and the first that has room. Every
// thread must call this.
fn fill_lowest_first(lane: u32, first: u32, pairs: real) -> vec2<real> {
    var own = vec4<real>();
    for (var level = first + lane; level < first + sizes.levels; level += SUM_THREADS) {
        let left = pairs_left(first, level, pairs);
        occupations[level] = clamp(left, 0.0, 1.0);
        own.x += select(real(0.0), levels[level], left > 0.0 && left <= 1.0);
        own.y += select(real(0.0), levels[level], left >= 0.0 && left < 1.0);
    }
    return sum_over_group(lane, own).xy;
}

@compute @workgroup_size(SUM_THREADS)
fn main(thread: Thread) {
    let lane = thread.lane;
    let slot = range.first + group_index(thread) / SPECIES_COUNT;
    let species = group_index(thread) % SPECIES_COUNT;
    if !workgroup_uniform(lane, is_active(slot)) {
        return;
    }
    let solve = solve_in(slot);
    let first = (slot * SPECIES_COUNT + species) * sizes.levels;
    let pairs = problems[solve].counts[species] / 2.0;
    let edges = fill_lowest_first(lane, first, pairs);
    let spectrum = Spectrum(first, pairs, problems[solve].pairing_forces[species], 0.5 * (edges.x + edges.y));

    var found = vec2<real>();
    if workgroup_uniform(lane, spectrum.force.strength > 0.0) {
        found = solve_gap(lane, spectrum);
        for (var level = first + lane; level < first + sizes.levels; level += SUM_THREADS) {
            let height = levels[level] - spectrum.middle;
            if found.y > 0.0 {
                occupations[level] = paired_level(height - found.x, occupations[level] * found.y).occupation;
            } else {
                // With no gap the count is even, and the middle lies strictly between two levels.
                occupations[level] = real(f32(height < 0.0));
            }
        }
    }

    if lane == 0u && is_running(solve) {
        let has_gap = found.y > 0.0;
        outcomes[solve].base.fermi_levels[species] = select(edges.x, spectrum.middle + found.x, has_gap);
        outcomes[solve].base.pairing[species] = select(real(0.0), -found.y / spectrum.force.strength, has_gap);
        outcomes[solve].gaps[species] = sqrt(found.y);
    }
}
