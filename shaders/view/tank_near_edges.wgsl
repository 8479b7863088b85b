// The edges of the tank that lie in front of the liquid.

#include "view/tank_edge.wgsl"

const SIDE = NEAR_SIDE;
