// Ends a step: adds diffusion's increments, and lets the species react.
// `sims/fields/reaction/integrator.rs` does the same on the CPU, and explains the method and its constants.

#include "common/dispatch.wgsl"
#include "reaction/functions.wgsl"
#include "reaction/rates.wgsl"

const TICKS: u32 = 1024u;
const TOLERANCE: f32 = 1e-3;
const EASY_ERROR: f32 = 0.1;
const MAX_FORCED_ERROR: f32 = 100.0;
const NEGLIGIBLE: f32 = 1e-16;

struct ReactUniforms {
    // The factor from the diffusion's solution to each species' increment.
    gains: vec4<f32>,
    floors: vec4<f32>,
    vertices: u32,
    // The number of rows from one species to the next.
    stride: u32,
    // The time at which a site's count is `first_part`.
    start_time: f32,
    first_part: u32,
    length: f32,
    not_a_number: u32,
    padding: vec2<u32>,
}

struct Site {
    position: vec3<f32>,
    // The dispatches so far. They tell the time, since several share one row of uniforms.
    parts_taken: u32,
}

@group(0) @binding(0) var<uniform> uniforms: ReactUniforms;
@group(0) @binding(1) var<uniform> constants: array<vec4<f32>, 8>;
@group(0) @binding(2) var<storage, read> increments: array<f32>;
// The bits of each value, so that a NaN is stored as it is.
@group(0) @binding(3) var<storage, read_write> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> sites: array<Site>;

// A species after diffusion, or 0 if there is no such species.
fn diffused(index: u32, row: u32) -> f32 {
    if index >= SPECIES {
        return 0.0;
    }
    let at = index * uniforms.stride + row;
    return bitcast<f32>(values[at]) + uniforms.gains[index] * increments[at];
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= uniforms.vertices {
        return;
    }
    var species = vec4(diffused(0u, row), diffused(1u, row), diffused(2u, row), diffused(3u, row));
    var site = Site();
    if USES_SITES {
        site = sites[row];
        sites[row].parts_taken = site.parts_taken + 1u;
    }
    let start = uniforms.start_time + f32(site.parts_taken - uniforms.first_part) * uniforms.length;
    let tick = uniforms.length / f32(TICKS);

    var done = 0u;
    var ticks = TICKS;
    var has_failed = false;
    // A substep is refused at most once for each that is taken, and once for each halving of the whole step.
    for (var attempt = 0u; attempt < 3u * TICKS && done < TICKS && !has_failed; attempt++) {
        let time = start + tick * f32(done);
        let duration = tick * f32(ticks);
        let first = rates(species, site.position, time);
        let ends = first + rates(species + duration * first, site.position, time + duration);
        let third = rates(species + duration * 0.25 * ends, site.position, time + 0.5 * duration);
        let after = species + duration * (1.0 / 6.0) * (ends + 4.0 * third);
        let errors = abs(duration * (1.0 / 3.0) * (2.0 * third - ends)) / (TOLERANCE * (abs(species) + uniforms.floors));

        // Positive numbers order as their bits do, and the bits of a NaN are above them all.
        let error = bitcast<u32>(dot(errors, vec4(1.0)));
        if error <= bitcast<u32>(select(1.0, MAX_FORCED_ERROR, ticks == 1u)) {
            species = select(after, vec4(0.0), abs(after) < NEGLIGIBLE * uniforms.floors);
            done += ticks;
            ticks *= 1u + u32(error < bitcast<u32>(EASY_ERROR) && (done & ticks) == 0u);
        } else {
            has_failed = ticks == 1u;
            ticks /= 2u;
        }
    }

    let bits = select(bitcast<vec4<u32>>(species), vec4(uniforms.not_a_number), has_failed);
    for (var index = 0u; index < SPECIES; index++) {
        values[index * uniforms.stride + row] = bits[index];
    }
}
