// What the mean fields and the energy both need: a nucleus's moments, its Coulomb potential, and the functional's
// values at a ring. One workgroup works on one slot. `sims/nuclei/axial/coulomb.rs` documents the potential.

#include "nuclei/axial/pass.wgsl"
#include "nuclei/functional.wgsl"
#include "nuclei/sum.wgsl"

const HOLDS_DIVERGENCES = true;
// The workgroup has a thread for each wave.
const WAVE_COUNT = 128u;
const SUM_THREADS = WAVE_COUNT;
// The root of pi / 5.
const DEFORMATION_SCALE: real = 0.7926654595212022;

// A ring has in `xy` the squares of its height and its radius, and in `z` its volume. A wave has in `xy` the squares of
// its direction's cosine and sine, and in `z` its weight.
@group(0) @binding(6) var<storage, read> tables: array<vec4<real>>;
// For each ring, the mean of each wave over it.
@group(0) @binding(7) var<storage, read> wave_means: array<real>;
@group(0) @binding(8) var<storage, read_write> densities: array<vec4<real>>;

// Each wave's part of the Coulomb potential.
var<workgroup> amplitudes: array<real, WAVE_COUNT>;

fn densities_at(slot: u32, species: u32, ring: u32) -> vec4<real> {
    return floored(densities[site_index(slot, species, ring)]);
}

// The integrals of z^2 and r^2 in the grid's units: in `xy` over the neutrons, and in `zw` over the protons. Every
// thread must call this.
fn second_moments(lane: u32, slot: u32) -> vec4<real> {
    var own = vec4<real>();
    for (var ring = lane; ring < ring_count(); ring += SUM_THREADS) {
        let weighted = tables[ring].z * tables[ring].xy;
        own += vec4(densities_at(slot, NEUTRONS, ring).x * weighted, densities_at(slot, PROTONS, ring).x * weighted);
    }
    return sum_over_group(lane, own);
}

// The beta2 of a body, from its integrals of z^2 and r^2.
fn deformation_of(moments: vec2<real>) -> real {
    return DEFORMATION_SCALE * (2.0 * moments.x - moments.y) / (moments.x + moments.y);
}

// How far the beta2 of these `moments` lies above the constraint's, or zero if there is no constraint.
fn constraint_miss(problem: Problem, moments: vec2<real>) -> real {
    return problem.is_constrained * (deformation_of(moments) - problem.start_deformation);
}

// Fills `amplitudes`. Every thread must call this.
fn transform_protons(wave: u32, slot: u32, lengths: vec2<real>) {
    var sum = real(0.0);
    for (var ring = 0u; ring < ring_count(); ring++) {
        sum += wave_means[ring * WAVE_COUNT + wave] * tables[ring].z * densities_at(slot, PROTONS, ring).x;
    }
    let record = tables[sizes.first_wave + wave];
    amplitudes[wave] = sum * record.z / dot(record.xy, 1.0 / (lengths * lengths));
    workgroupBarrier();
}

fn point_values_at(slot: u32, ring: u32) -> PointValues {
    var coulomb = real(0.0);
    for (var wave = 0u; wave < WAVE_COUNT; wave++) {
        coulomb += wave_means[ring * WAVE_COUNT + wave] * amplitudes[wave];
    }
    return point_values(densities_at(slot, NEUTRONS, ring), densities_at(slot, PROTONS, ring), coulomb);
}
