// The mean fields, with a thread for each point.

#include "nuclei/local.wgsl"

// At each site: M, U, G and S.
@group(0) @binding(5) var<storage, read_write> fields: array<vec4<real>>;

fn fields_of(here: Local, own: vec4<real>, kinetic: real, coulomb: real) -> vec4<real> {
    let total = here.total;
    let whole_t3 = model.whole.w * (model.alpha + 2.0) * total.x;
    let own_t3 = model.own.w * (2.0 * own.x + model.alpha * here.squares / total.x);
    let central = model.whole.x * total.x - model.own.x * own.x + model.whole.y * total.z - model.own.y * own.z;
    return vec4(
        kinetic + model.whole.y * total.x - model.own.y * own.x,
        central + here.power * (whole_t3 - own_t3) / 3.0 + coulomb,
        model.whole.z * total.y - model.own.z * own.y + model.half_w0 * (total.w + own.w),
        model.half_w0 * (total.y + own.y),
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let nucleus = share.first + item_index(thread) / POINTS;
    let point = item_index(thread) % POINTS;
    if !takes_part(nucleus) {
        return;
    }
    let here = local_at(nucleus, point);
    let kinetic = nuclei[nucleus].kinetic;
    let site = nucleus * SITES + point;
    fields[site + NEUTRONS * POINTS] = fields_of(here, here.neutrons, kinetic, 0.0);
    fields[site + PROTONS * POINTS] = fields_of(here, here.protons, kinetic, here.direct + here.exchange);
}
