// The first half of the densities, with a workgroup for each axial pair of each species. It finds the pair's entries of
// the density matrix, and adds up their radial products at each radius.

#include "nuclei/axial/products.wgsl"

// At least the number of radii.
const PAIR_THREADS = 64u;

@group(0) @binding(8) var<storage, read> vectors: array<real>;
@group(0) @binding(9) var<storage, read> occupations: array<real>;
// For each species, pair and radius: the sums of the radial products.
@group(0) @binding(10) var<storage, read_write> profiles: array<vec4<real>>;

// The entries in hand: what each one's radial products are multiplied by, and its radial functions.
var<workgroup> weights: array<real, PAIR_THREADS>;
var<workgroup> functions: array<vec2<u32>, PAIR_THREADS>;

// An entry of the density matrix, plus its mirror image.
fn density_entry(slot_species: u32, entry: Entry) -> real {
    let block = entry.block;
    var sum = real(0.0);
    for (var level = 0u; level < block.side; level++) {
        let occupation = occupations[slot_species * sizes.levels + block.first_level + level];
        if occupation != 0.0 {
            let vector = slot_species * sizes.entries + block.first_entry + level * block.side;
            sum += occupation * vectors[vector + entry.row] * vectors[vector + entry.column];
        }
    }
    // A full level holds two particles.
    return select(4.0 * sum, 2.0 * sum, entry.row == entry.column);
}

// The built-ins are separate arguments, since a `Thread`, which holds the lane, would not be uniform at the barriers.
@compute @workgroup_size(PAIR_THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let slot_pair = range.first * SPECIES_COUNT * sizes.pairs + unfold(group);
    let slot_species = slot_pair / sizes.pairs;
    if !workgroup_uniform(lane, is_active(slot_species / SPECIES_COUNT)) {
        return;
    }
    let pair = indices[sizes.first_pair + slot_pair % sizes.pairs];
    var sum = vec4<real>();
    for (var first = pair.z; first < pair.w; first += PAIR_THREADS) {
        let count = min(pair.w - first, PAIR_THREADS);
        if lane < count {
            let entry = entry_at(first + lane);
            weights[lane] = entry.sign * density_entry(slot_species, entry);
            functions[lane] = entry.functions;
        }
        workgroupBarrier();
        for (var index = 0u; index < count && lane < sizes.radii; index++) {
            sum += weights[index] * radial_products(pair, functions[index], lane);
        }
        workgroupBarrier();
    }
    if lane < sizes.radii {
        profiles[slot_pair * sizes.radii + lane] = sum;
    }
}
