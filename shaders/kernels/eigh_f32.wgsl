// The eigensolver in single precision.
#include "kernels/eigh.wgsl"

alias real = f32;
const EPSILON: real = 3e-8;
