//! The time step, and the rounding of delays and refractory periods to it.

/// The time step of every model but `burst`.
pub const STEP_MS: f64 = 0.1;
/// Allows, in steps, for what `f32` and a division do to a time that was written in decimals.
const STEP_TOLERANCE: f64 = 1e-4;

/// The nearest number of steps. Half a step rounds up.
pub fn whole_steps(milliseconds: f64) -> u32 {
    (milliseconds / STEP_MS + STEP_TOLERANCE).round() as u32
}

/// Whether [`whole_steps`] would change this duration.
pub fn is_between_steps(milliseconds: f64) -> bool {
    (milliseconds / STEP_MS - f64::from(whole_steps(milliseconds))).abs() > STEP_TOLERANCE
}
