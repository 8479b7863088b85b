// The eigensolver in double precision.
#include "kernels/eigh.wgsl"

alias real = f64;
const EPSILON: real = 2e-15;
