// The narrow-range filter along rows.
const DIRECTION = vec2(1.0, 0.0);
const FILTER_RADIUS = 4.0;

#include "view/narrow_range.wgsl"
