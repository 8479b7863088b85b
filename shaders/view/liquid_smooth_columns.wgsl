// A long narrow-range filter along columns, which merges the particles' spheres into a surface.

const DIRECTION = vec2(0.0, 1.0);
const FILTER_RADIUS = 4.0;

#include "view/liquid_filter.wgsl"
