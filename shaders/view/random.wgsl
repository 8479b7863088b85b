// Numbers that look random, for what is only drawn.

// Mixes the bits of `seed` (the output function of O'Neill's PCG).
fn hash(seed: u32) -> u32 {
    let state = seed * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

// Three independent numbers from 0 to 1.
fn random3(seed: u32) -> vec3<f32> {
    let bits = hash(seed);
    return (vec3<f32>((vec3(bits) >> vec3(0u, 10u, 20u)) & vec3(1023u)) + 0.5) / 1024.0;
}

// Interleaved gradient noise (Jimenez 2014), from -0.5 to 0.5.
fn dither(pixel: vec2<f32>) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715)))) - 0.5;
}
