// Wendland's C2 kernel. `numerics/wendland.rs` is its twin, and documents it.

const WEIGHT_SCALE: f32 = 0.19016009;
const STEEPNESS: f32 = 20.0;

fn kernel_shape(nearness: f32) -> f32 {
    return (nearness * nearness) * (nearness * nearness) * (5.0 - 4.0 * nearness);
}
