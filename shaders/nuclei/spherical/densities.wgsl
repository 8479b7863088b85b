// The densities of the occupied orbitals, with a thread for each species at each grid point.

#include "nuclei/spherical/basis.wgsl"

@group(0) @binding(5) var<storage, read> vectors: array<vec4<real>>;
@group(0) @binding(6) var<storage, read> particles: array<real>;
@group(0) @binding(7) var<storage, read_write> found: array<vec4<real>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let site = range.first * SITES + item_index(thread);
    let nucleus = site / SITES;
    if !is_active(nucleus) {
        return;
    }
    let point = site % GRID_POINTS;
    let radius = radius_of(point);
    var sum = vec4<real>();
    for (var channel = 0u; channel < CHANNEL_COUNT; channel++) {
        let first = (site / GRID_POINTS * CHANNEL_COUNT + channel) * BASIS_SIZE;
        // The sums of R R, R R' and R' R' over the levels, where R is a level's radial function.
        var products = vec3<real>();
        for (var level = first; level < first + BASIS_SIZE; level++) {
            if particles[level] > 0.0 {
                var orbital = vec2<real>();
                for (var vector = 0u; vector < VECTORS_PER_ROW; vector++) {
                    let coefficients = vectors[level * VECTORS_PER_ROW + vector];
                    orbital += coefficients * functions_at(nucleus, channel, point, vector);
                }
                products += particles[level] * orbital.xxy * orbital.xyy;
            }
        }
        let kinetic = products.z + centrifugal_at(channel, radius) * products.x;
        sum += vec4(products.x, 2.0 * products.y, kinetic, kappa_of(channel) * products.x / radius);
    }
    found[site] = sum / (4.0 * PI);
}
