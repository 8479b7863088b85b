// The mean fields, with a thread for each grid point. `local.wgsl` says what the components of a density are.

#include "nuclei/local.wgsl"

// At each site, the `MeanField` of `sims/nuclei/functional.rs`: inertia, central, gradient and spin-orbit.
@group(0) @binding(5) var<storage, read_write> fields: array<vec4<real>>;

fn fields_of(here: PointValues, own: vec4<real>, kinetic_coefficient: real, coulomb: real) -> vec4<real> {
    let total = here.total;
    let total_t3 = model.b.w * (model.alpha + 2.0) * total.x;
    let own_t3 = model.b_prime.w * (2.0 * own.x + model.alpha * here.squares / total.x);
    let central = model.b.x * total.x - model.b_prime.x * own.x + model.b.y * total.z - model.b_prime.y * own.z;
    return vec4(
        kinetic_coefficient + model.b.y * total.x - model.b_prime.y * own.x,
        central + here.density_to_alpha * (total_t3 - own_t3) / 3.0 + coulomb,
        model.b.z * total.y - model.b_prime.z * own.y + model.half_w0 * (total.w + own.w),
        model.half_w0 * (total.y + own.y),
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let nucleus = range.first + item_index(thread) / GRID_POINTS;
    let point = item_index(thread) % GRID_POINTS;
    if !is_active(nucleus) {
        return;
    }
    let here = point_values_at(nucleus, point);
    let kinetic_coefficient = nuclei[nucleus].kinetic_coefficient;
    let coulomb = here.coulomb_direct + here.coulomb_exchange;
    let site = nucleus * SITES + point;
    fields[site + NEUTRONS * GRID_POINTS] = fields_of(here, here.neutrons, kinetic_coefficient, 0.0);
    fields[site + PROTONS * GRID_POINTS] = fields_of(here, here.protons, kinetic_coefficient, coulomb);
}
