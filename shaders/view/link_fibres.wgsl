// Every link as a faint fibre, which shows the network's structure even while it is silent.

#include "view/link.wgsl"

const FIBRE_SEGMENTS = 12u;
const HALF_WIDTH_POINTS = 0.7;
const FIBRE_COLOUR = vec3(0.10, 0.42, 1.0);
const BRIGHTNESS = 2.2;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let segment = index / QUAD_VERTICES;
    let link = links[segment / FIBRE_SEGMENTS];
    let corner = quad_corner(index);
    let along = (f32(segment % FIBRE_SEGMENTS) + 0.5 + 0.5 * corner.x) / f32(FIBRE_SEGMENTS);

    // Where neurons have their group's colour, so do the fibres that leave them.
    let own_colour = colour_at(level_of(values[value_index(u32(link.start_index))]));
    let colour = mix(own_colour, FIBRE_COLOUR, view.radiance) * BRIGHTNESS * object.opacity;
    return ribbon_vertex(link, along, corner.y, HALF_WIDTH_POINTS, colour);
}
