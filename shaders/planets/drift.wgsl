// Kicks each particle for half of the step, moves it for all of it, and gives it its key.

#include "numerics/entry.wgsl"
#include "numerics/hilbert.wgsl"
#include "planets/pass.wgsl"

const CELLS_PER_UNIT: f32 = 512.0;
const CELLS = f32(1u << HILBERT_BITS);
// The room for impactors that have not been thrown sorts to the end.
const LAST_KEY = 0xffffffffu;

@group(0) @binding(2) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> order: array<Entry>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let number = item_index(thread);
    if is_idle(number) {
        if number < constants.capacity {
            order[number] = Entry(LAST_KEY, LAST_KEY, number);
        }
        return;
    }
    let before = particles[number];
    let velocity = before.velocity + 0.5 * clock.dt * before.acceleration;
    let position = before.position + clock.dt * velocity;
    particles[number].position = position;
    particles[number].reach = min(before.reach * (1.0 + clock.dt * before.divergence / 3.0), constants.largest_reach);
    particles[number].velocity = velocity;
    particles[number].energy = before.energy + 0.5 * clock.dt * before.heating;

    let cell = clamp((position - clock.centre) * CELLS_PER_UNIT + 0.5 * CELLS, vec3(0.0), vec3(CELLS - 1.0));
    let key = hilbert_key(vec3<u32>(cell));
    order[number] = Entry(key.x, key.y, number);
}
