// Moves each fleck over the time since the last picture: spray flies, foam rides the surface, and bubbles rise.

#include "common/dispatch.wgsl"
#include "view/whitewater.wgsl"

// The longest step, in `time_scale`s, and the most steps for one picture.
const MAX_STEP = 0.04;
const MAX_STEP_COUNT = 6.0;
// The speed at which a bubble rises through the liquid, as a fraction of the top speed.
const RISE_SPEED = 0.09;
// The rate at which the air slows spray, for each `time_scale`.
const AIR_DRAG = 0.25;
// How fast spray and bubbles age, as foam does at 1.
const SPRAY_AGEING = 1.3;
const BUBBLE_AGEING = 0.6;

@group(0) @binding(7) var<uniform> whitewater: WhitewaterUniform;
@group(0) @binding(8) var<storage, read_write> flecks: array<Fleck>;

fn advanced(before: Fleck, time_step: f32) -> Fleck {
    var fleck = before;
    let texel = texel_at(fleck.position);
    let scaled_step = time_step / liquid.time_scale;
    if texel.x < SPRAY_LEVEL {
        fleck.velocity = fleck.velocity * (1.0 - AIR_DRAG * scaled_step) - vec3(0.0, liquid.gravity * time_step, 0.0);
        fleck.life -= SPRAY_AGEING * scaled_step;
    } else if texel.x < BUBBLE_LEVEL {
        fleck.velocity = velocity_in(texel);
        fleck.life -= scaled_step;
        // Foam is kept on the surface, which the mean velocity alone would let it drift off.
        let thinning = thinning_at(fleck.position, 1.0);
        let to_surface = (texel.x - SURFACE_LEVEL) * thinning / max(dot(thinning, thinning), 0.02);
        fleck.position += min(12.0 * scaled_step, 0.5) * to_surface * grid.voxel;
    } else {
        fleck.velocity = velocity_in(texel) + vec3(0.0, RISE_SPEED * liquid.top_speed * fleck.size, 0.0);
        fleck.life -= BUBBLE_AGEING * scaled_step;
    }
    fleck.position += time_step * fleck.velocity;

    // Spray ends at a wall, and the rest slides along it.
    let inside = clamp(fleck.position, grid.origin, grid.origin + grid_extent());
    if texel.x < SPRAY_LEVEL && any(inside != fleck.position) {
        fleck.life = 0.0;
    }
    fleck.position = inside;
    return fleck;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= whitewater.capacity || flecks[index].life <= 0.0 {
        return;
    }

    let step_count = clamp(ceil(liquid.time_step / (MAX_STEP * liquid.time_scale)), 1.0, MAX_STEP_COUNT);
    var fleck = flecks[index];
    for (var step = 0.0; step < step_count; step += 1.0) {
        fleck = advanced(fleck, liquid.time_step / step_count);
    }
    flecks[index] = fleck;
}
