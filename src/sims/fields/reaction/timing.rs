//! The time steps of a reaction run, and how implicit each species' diffusion is.
//!
//! Diffusion takes a step of the theta method. With theta at 1/2 (Crank and Nicolson) that is of second order, but a
//! long step would turn positive values negative, which many reactions do not survive. So each species takes the
//! lowest theta that keeps its values positive. The further that is from 1/2, the shorter the step has to be.

use crate::geometry::Laplacian;
use crate::sims::fields::evolving::Schedule;

/// A step is at most this fraction of the fastest reaction's time.
const STEP_FRACTION: f64 = 0.3;
/// With backward Euler's theta of 1 it is at most this fraction, at which a front's speed is right to 1%.
const FIRST_ORDER_FRACTION: f64 = 0.04;
/// With no reaction, the longest step is this fraction of the time in which diffusion crosses the model.
const DIFFUSION_FRACTION: f64 = 0.01;
/// The step where nothing sets a time at all.
const PLAIN_STEP: f64 = 0.01;
/// The first step is as short as the response time of the quickest vertex in this many.
const QUICKEST_ONE_IN: usize = 20;
const MAX_LEVEL: f64 = 40.0;

pub struct Timing {
    pub schedule: Schedule,
    /// The length that the steps grow to.
    pub longest_step: f64,
    /// Each species' theta.
    pub implicitness: Vec<f64>,
}

/// Rounds down to two digits, so that a step does not depend on the last bits of the mesh.
fn round_down(step: f64) -> f64 {
    let unit = 10f64.powi(step.log10().floor() as i32 - 1);
    (step / unit).floor() * unit
}

impl Timing {
    /// `diffusivities` are in mesh units, and `speed` is that of the fastest reaction. `chosen_step` is the user's.
    pub fn new(laplacian: &Laplacian, diffusivities: &[f64], speed: f64, chosen_step: Option<f64>) -> Self {
        // The time in which each vertex follows its neighbours, at a diffusivity of 1.
        let mut responses: Vec<f64> =
            (0..laplacian.rows()).map(|row| laplacian.mass[row] / laplacian.diagonal(row)).collect();
        responses.sort_by(f64::total_cmp);
        let theta = |diffusivity: f64, step: f64| (1.0 - responses[0] / (diffusivity * step)).max(0.5);
        let largest = diffusivities.iter().copied().fold(0.0, f64::max);

        let longest_step = chosen_step.unwrap_or_else(|| {
            let mut step = match (speed > 0.0, largest > 0.0) {
                (true, _) => STEP_FRACTION / speed,
                (false, true) => DIFFUSION_FRACTION * laplacian.area() / largest,
                (false, false) => PLAIN_STEP,
            };
            while (2.0 * theta(largest, step) - 1.0) * speed * step > FIRST_ORDER_FRACTION {
                step *= 0.95;
            }
            round_down(step)
        });

        // Steps that Crank and Nicolson's method could not take start shorter, to follow a sharp start.
        let quickest = 2.0 * responses[responses.len() / QUICKEST_ONE_IN] / largest;
        let max_level = if chosen_step.is_some() {
            0
        } else {
            (longest_step / quickest).log2().ceil().clamp(0.0, MAX_LEVEL) as u32
        };
        Self {
            schedule: Schedule { first_step: longest_step / 2f64.powi(max_level as i32), max_level },
            longest_step,
            implicitness: diffusivities.iter().map(|&diffusivity| theta(diffusivity, longest_step)).collect(),
        }
    }

    /// How many times a step of `level` has to be halved, now that the fastest reaction has this `speed`.
    pub fn halvings(&self, level: u32, speed: f64) -> u32 {
        /// A step may be this many times too long, so that a small move of a slider does not double the cost.
        const SLACK: f64 = 1.5;
        let theta = self.implicitness.iter().copied().fold(0.5, f64::max);
        let fraction = STEP_FRACTION.min(FIRST_ORDER_FRACTION / (2.0 * theta - 1.0));
        let length = self.schedule.first_step * 2f64.powi(level as i32);
        (length * speed / (SLACK * fraction)).log2().ceil().max(0.0) as u32
    }
}
