// A short narrow-range filter along rows, which removes the streaks that the long, smoothing filter leaves.

const DIRECTION = vec2(1.0, 0.0);
const FILTER_RADIUS = 1.3;

#include "view/liquid_filter.wgsl"
