// A long narrow-range filter along rows, which merges the particles' spheres into a surface.

const DIRECTION = vec2(1.0, 0.0);
const FILTER_RADIUS = 4.0;

#include "view/liquid_filter.wgsl"
