// Wendland's C2 kernel in 3D; the GPU version of `numerics/wendland.rs`. It is written in the nearness `1 - q`, where
// `q` is the distance over the support radius.

// A particle's volume times the kernel is this times `kernel_shape`.
const WEIGHT_SCALE: f32 = 0.19016009;
// The derivative of `kernel_shape` by `q` is minus this times `q nearness^3`.
const STEEPNESS: f32 = 20.0;

// The kernel without its normalisation: 1 at the centre, and 0 at the support radius.
fn kernel_shape(nearness: f32) -> f32 {
    return (nearness * nearness) * (nearness * nearness) * (5.0 - 4.0 * nearness);
}
