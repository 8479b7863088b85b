// A short filter along columns, which removes the streaks that the long one leaves.
const DIRECTION = vec2(0.0, 1.0);
const FILTER_RADIUS = 1.3;

#include "view/narrow_range.wgsl"
