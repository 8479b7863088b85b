// The densities of the occupied orbitals, with a thread for each site.

#include "nuclei/basis.wgsl"

@group(0) @binding(5) var<storage, read> vectors: array<vec4<real>>;
@group(0) @binding(6) var<storage, read> particles: array<real>;
@group(0) @binding(7) var<storage, read_write> found: array<vec4<real>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let site = share.first * SITES + item_index(thread);
    let nucleus = site / SITES;
    if !takes_part(nucleus) {
        return;
    }
    let point = site % POINTS;
    let radius = radius_of(point);
    var sum = vec4<real>();
    for (var channel = 0u; channel < CHANNELS; channel++) {
        let first = (site / POINTS * CHANNELS + channel) * SIDE;
        // The sums of R R, R dR and dR dR.
        var products = vec3<real>();
        for (var level = first; level < first + SIDE; level++) {
            if particles[level] > 0.0 {
                var orbital = vec2<real>();
                for (var quartet = 0u; quartet < QUARTETS; quartet++) {
                    orbital += vectors[level * QUARTETS + quartet] * functions_at(nucleus, channel, point, quartet);
                }
                products += particles[level] * orbital.xxy * orbital.xyy;
            }
        }
        let kinetic = products.z + barrier_at(channel, radius) * products.x;
        sum += vec4(products.x, 2.0 * products.y, kinetic, kappa_of(channel) * products.x / radius);
    }
    found[site] = sum / (4.0 * PI);
}
