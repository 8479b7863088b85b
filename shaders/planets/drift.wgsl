// Kicks each particle for half of the step, moves it for all of it, and gives it its sort key on Hilbert's curve.

#include "numerics/entry.wgsl"
#include "numerics/hilbert.wgsl"
#include "planets/pass.wgsl"

const CELLS_PER_UNIT: f32 = 512.0;
const CELLS = f32(1u << HILBERT_BITS);
// The slots for projectiles that have not been thrown sort to the end.
const LAST_KEY = 0xffffffffu;

@group(0) @binding(2) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> order: array<SortEntry>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        if index < constants.capacity {
            order[index] = SortEntry(LAST_KEY, LAST_KEY, index);
        }
        return;
    }
    let before = particles[index];
    let velocity = before.velocity + 0.5 * clock.dt * before.acceleration;
    let position = before.position + clock.dt * velocity;
    let support_radius = before.support_radius * (1.0 + clock.dt * before.divergence / 3.0);
    particles[index].position = position;
    particles[index].support_radius = min(support_radius, constants.max_support);
    particles[index].velocity = velocity;
    particles[index].energy = before.energy + 0.5 * clock.dt * before.energy_rate;

    let cell = clamp((position - clock.body_centre) * CELLS_PER_UNIT + 0.5 * CELLS, vec3(0.0), vec3(CELLS - 1.0));
    let key = hilbert_key(vec3<u32>(cell));
    order[index] = SortEntry(key.x, key.y, index);
}
