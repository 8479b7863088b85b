// What `#include "numerics/real.wgsl"` means in single precision: the type `real` and its functions.

alias real = f32;
// A term that is this fraction of a sum does not change the sum.
const EPSILON: real = 3e-8;

fn real_exp(x: real) -> real {
    return exp(x);
}

fn real_log(x: real) -> real {
    return log(x);
}

fn real_pow(x: real, y: real) -> real {
    return pow(x, y);
}

fn real_cbrt(x: real) -> real {
    return pow(x, 1.0 / 3.0);
}
