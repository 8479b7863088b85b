// The second half of the densities, with a workgroup for each species in each slot. It multiplies each axial pair's
// sums of radial products by the pair's axial factors.

#include "nuclei/axial/products.wgsl"

const RING_THREADS = 256u;

// For each species, pair and radius: the sums of the radial products.
@group(0) @binding(8) var<storage, read> profiles: array<vec4<real>>;
@group(0) @binding(9) var<storage, read_write> found: array<vec4<real>>;

@compute @workgroup_size(RING_THREADS)
fn main(thread: Thread) {
    let slot_species = range.first * SPECIES_COUNT + group_index(thread);
    let slot = slot_species / SPECIES_COUNT;
    if !is_active(slot) {
        return;
    }
    let lengths = lengths_in(slot);
    let inverse = 1.0 / lengths;
    for (var ring = thread.lane; ring < ring_count(); ring += RING_THREADS) {
        var site = vec4<real>();
        for (var pair = 0u; pair < sizes.pairs; pair++) {
            let factors = axial_factors(indices[sizes.first_pair + pair], ring / sizes.radii, inverse);
            site += factors * profiles[(slot_species * sizes.pairs + pair) * sizes.radii + ring % sizes.radii];
        }
        site.y += 2.0 * site.z;
        found[site_index(slot, slot_species % SPECIES_COUNT, ring)] = site / (2.0 * PI * unit_volume(lengths));
    }
}
