// A workgroup for each slot begins an iteration: it takes up the slot's next solve if the last has finished, stretches
// the basis, and finds the mean fields. `sims/nuclei/axial/problem.rs` and `fields.rs` do the same on the CPU.

#include "nuclei/axial/local.wgsl"

const DIFFUSENESS: real = 0.55;
const MAX_STRETCH: real = 2.0;
const CONSTRAINT_STIFFNESS: real = 0.315;
// Further out than this many times the diffuseness, a Fermi profile is below the floor of the densities.
const MAX_FERMI_DEPTH: real = 80.0;

// At each site, what multiplies each component of the site in the Hamiltonian, times the ring's volume over 2 pi.
@group(0) @binding(9) var<storage, read_write> fields: array<vec4<real>>;

// The oscillator's lengths with this ratio.
fn stretched(length: real, stretch: real) -> vec2<real> {
    return vec2(stretch, 1.0) * length / real_cbrt(stretch);
}

fn axis_ratio(moments: vec2<real>) -> real {
    return sqrt(2.0 * moments.x / moments.y);
}

// The integrals of z^2 and r^2 of the starting shape, up to a common factor.
fn starting_moments(problem: Problem) -> vec2<real> {
    let relative_moment = problem.start_deformation / DEFORMATION_SCALE;
    return vec2(1.0 + relative_moment, 2.0 - relative_moment);
}

fn fermi_profile(problem: Problem, radius: real) -> real {
    return 1.0 / (1.0 + real_exp(min((radius - problem.start_radius) / DIFFUSENESS, MAX_FERMI_DEPTH)));
}

// Writes the densities that a solve starts from. Every thread must call this.
fn start_solve(lane: u32, slot: u32, problem: Problem) {
    let ratio = axis_ratio(starting_moments(problem));
    let ratio_on_grid = select(sqrt(ratio), ratio, problem.stretches_basis == 0.0);
    let to_sphere = stretched(problem.oscillator_length, 1.0 / ratio_on_grid);
    var own_volume = real(0.0);
    for (var ring = lane; ring < ring_count(); ring += SUM_THREADS) {
        own_volume += tables[ring].z * fermi_profile(problem, sqrt(dot(tables[ring].xy, to_sphere * to_sphere)));
    }
    let volume = sum_over_group(lane, vec4(own_volume)).x * unit_volume(to_sphere);

    for (var site = lane; site < SPECIES_COUNT * ring_count(); site += SUM_THREADS) {
        let radius = sqrt(dot(tables[site % ring_count()].xy, to_sphere * to_sphere));
        let fraction = fermi_profile(problem, radius);
        let count = select(problem.counts[NEUTRONS], problem.counts[PROTONS], site >= ring_count());
        let density = count * fraction / volume;
        let derivative = -density * (1.0 - fraction) / DIFFUSENESS;
        let laplacian = derivative * (2.0 / radius + (2.0 * fraction - 1.0) / DIFFUSENESS);
        let wave_number = real_cbrt(3.0 * PI * PI * max(density, MIN_DENSITY));
        let kinetic = 0.6 * wave_number * wave_number * density;
        densities[slot * site_count() + site] = vec4(density, laplacian, kinetic, 0.0);
    }
    if lane == 0u {
        densities[multiplier_index(slot)] = vec4<real>();
    }
    storageBarrier();
}

// The field that holds a constrained shape, as the factors of z^2 and r^2 in the grid's units.
fn constraint_field(slot: u32, problem: Problem, moments: vec2<real>, lengths: vec2<real>) -> vec2<real> {
    let held = starting_moments(problem);
    let squared_length = problem.oscillator_length * problem.oscillator_length;
    let spring = 2.0 * problem.kinetic_coefficient / (squared_length * squared_length);
    let strength = densities[multiplier_index(slot)].x + constraint_miss(problem, moments * lengths * lengths);
    return CONSTRAINT_STIFFNESS * spring * strength * vec2(held.y, -held.x) * lengths * lengths;
}

@compute @workgroup_size(SUM_THREADS)
fn main(thread: Thread) {
    let lane = thread.lane;
    let slot = range.first + group_index(thread);
    // A solve takes at least one iteration, so the slot never moves on by more than one.
    var solve = solve_in(slot);
    if !is_running(solve) && solve + sizes.slots < sizes.solves {
        solve += sizes.slots;
    }
    let outcome = outcomes[solve].base;
    let has_work = outcome.status == RUNNING || (range.repeats_when_solved != 0u && outcome.status != DIVERGED);
    storageBarrier();
    if !workgroup_uniform(lane, has_work) {
        if lane == 0u {
            slots[slot].is_active = 0.0;
        }
        return;
    }
    let problem = problems[solve];
    if workgroup_uniform(lane, outcome.iterations == 0.0) {
        start_solve(lane, slot, problem);
    }

    let species_moments = second_moments(lane, slot);
    let moments = species_moments.xy + species_moments.zw;
    let stretch = clamp(axis_ratio(moments), 1.0 / MAX_STRETCH, MAX_STRETCH);
    let lengths = stretched(problem.oscillator_length, select(stretch, real(1.0), problem.stretches_basis == 0.0));
    if lane == 0u {
        slots[slot] = Slot(real(solve), 1.0, lengths.x, lengths.y);
    }

    transform_protons(lane, slot, lengths);
    let constraint = constraint_field(slot, problem, moments, lengths);
    for (var ring = lane; ring < ring_count(); ring += SUM_THREADS) {
        let here = point_values_at(slot, ring);
        let weight = tables[ring].z / (2.0 * PI);
        for (var species = 0u; species < SPECIES_COUNT; species++) {
            let field = mean_field(here, species, problem.kinetic_coefficient);
            let central = field.y - field.z + dot(constraint, tables[ring].xy);
            fields[site_index(slot, species, ring)] = vec4(central, 0.0, field.x, field.w) * weight;
        }
    }
}
