// The narrow-range filter along columns.
const DIRECTION = vec2(0.0, 1.0);
const FILTER_RADIUS = 4.0;

#include "view/narrow_range.wgsl"
