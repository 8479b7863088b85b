// The functions of a formula for which WGSL's own are undefined, or inexact, on a part of their range.

const TAU = 6.283185307;

// WGSL only promises a sine's accuracy from -pi to pi.
fn within_half_turn(radians: f32) -> f32 {
    return radians - TAU * round(radians / TAU);
}

fn sine(radians: f32) -> f32 {
    return sin(within_half_turn(radians));
}

fn cosine(radians: f32) -> f32 {
    return cos(within_half_turn(radians));
}

fn tangent(radians: f32) -> f32 {
    return tan(within_half_turn(radians));
}

// Some drivers compute tanh from exponentials, which overflow. Past 15 it is 1 in 32 bits.
fn bounded_tanh(value: f32) -> f32 {
    return tanh(clamp(value, -15.0, 15.0));
}

fn angle(rise: f32, run: f32) -> f32 {
    return select(atan2(rise, run), 0.0, rise == 0.0 && run == 0.0);
}

// A negative base has a power only if the exponent is whole. For any other, `pow` gives NaN as the CPU does.
fn power(base: f32, exponent: f32) -> f32 {
    let is_whole = exponent == floor(exponent);
    let is_odd = is_whole && exponent != 2.0 * floor(exponent / 2.0);
    let magnitude = pow(select(base, abs(base), is_whole), exponent);
    let signed_power = select(magnitude, -magnitude, is_odd && base < 0.0);
    return select(select(signed_power, 0.0, base == 0.0 && exponent > 0.0), 1.0, exponent == 0.0);
}
