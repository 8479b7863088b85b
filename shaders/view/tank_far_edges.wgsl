// The edges of the tank that are seen through the liquid.

#include "view/tank_edge.wgsl"

const SIDE = FAR_SIDE;
