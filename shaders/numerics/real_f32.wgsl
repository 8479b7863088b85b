// `numerics/real.wgsl` in single precision.

alias real = f32;
// A sum does not notice a term that is this share of it.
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
