// A spike as a bright head with a fading tail, which travels along each link of the neuron that fired.
//
// A flash fades exponentially, so its logarithm is the time since the spike. The pulse's speed is only for show.

#include "view/link.wgsl"

const PULSE_SEGMENTS = 3u;
const HALF_WIDTH_POINTS = 1.3;
// A pulse takes this many of the flash's fading times to arrive.
const TRAVEL_TIME = 3.0;
// The length of the tail, as a fraction of the link.
const TAIL = 0.16;
const PULSE_COLOUR = vec3(1.0, 0.42, 0.08);
const BRIGHTNESS = 2.6;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let segment = index / QUAD_VERTICES;
    let link = links[segment / PULSE_SEGMENTS];
    let source = value_index(u32(link.start_index));
    let corner = quad_corner(index);

    let head = -log(max(flashes[source], 1e-9)) / TRAVEL_TIME;
    let towards_head = (f32(segment % PULSE_SEGMENTS) + 0.5 + 0.5 * corner.x) / f32(PULSE_SEGMENTS);
    let along = saturate(head - TAIL * (1.0 - towards_head));
    let half_width = select(0.0, HALF_WIDTH_POINTS * mix(0.5, 1.0, towards_head), head < 1.0 + TAIL);

    let tint = mix(mix(colour_at(level_of(values[source])), vec3(1.0), 0.1), PULSE_COLOUR, view.radiance);
    let brightness = BRIGHTNESS * towards_head * towards_head * towards_head;
    return ribbon_vertex(link, along, corner.y, half_width, brightness * tint);
}
