// The Hamiltonian matrices, with a workgroup for each axial pair of each species. It integrates the fields over the
// heights once, and then each of the pair's entries over the radii.

#include "nuclei/axial/products.wgsl"

// At least the number of radii.
const PAIR_THREADS = 64u;

@group(0) @binding(8) var<storage, read> fields: array<vec4<real>>;
@group(0) @binding(9) var<storage, read_write> matrices: array<real>;

// At each radius, what multiplies each of the radial products.
var<workgroup> integrals: array<vec4<real>, PAIR_THREADS>;

@compute @workgroup_size(PAIR_THREADS)
fn main(thread: Thread) {
    let lane = thread.lane;
    let slot_species = range.first * SPECIES_COUNT + group_index(thread) / sizes.pairs;
    let slot = slot_species / SPECIES_COUNT;
    if !workgroup_uniform(lane, is_active(slot)) {
        return;
    }
    let pair = indices[sizes.first_pair + group_index(thread) % sizes.pairs];
    if lane < sizes.radii {
        let inverse = 1.0 / lengths_in(slot);
        var sum = vec4<real>();
        for (var height = 0u; height < sizes.heights; height++) {
            let field = fields[site_index(slot, slot_species % SPECIES_COUNT, height * sizes.radii + lane)];
            sum += field * axial_factors(pair, height, inverse);
        }
        integrals[lane] = sum;
    }
    workgroupBarrier();

    for (var index = pair.z + lane; index < pair.w; index += PAIR_THREADS) {
        let entry = entry_at(index);
        var sum = real(0.0);
        for (var radius = 0u; radius < sizes.radii; radius++) {
            sum += dot(radial_products(pair, entry.functions, radius), integrals[radius]);
        }
        let first = slot_species * sizes.entries + entry.block.first_entry;
        matrices[first + entry.row * entry.block.side + entry.column] = entry.sign * sum;
        matrices[first + entry.column * entry.block.side + entry.row] = entry.sign * sum;
    }
}
