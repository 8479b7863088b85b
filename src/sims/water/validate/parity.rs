//! The backends against each other. Splashing is chaotic, so the GPU is held to one step from the middle of a splash.

use anyhow::Result;

use crate::model::Goal;
use crate::select::Backend;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::validation::{Check, TestHarness, Validation};

/// The size at which the cases compare the backends.
pub const PARITY_SIZE: u64 = 2000;
const SPLASH_SECONDS: f64 = 1.0;
/// Serial and parallel must give the same bits after this many steps.
const CPU_STEPS: u64 = 100;

pub fn backends_agree(validation: &Validation, harness: &TestHarness<Tank>) -> Result<Vec<Check>> {
    let (splash, _) = harness.run(validation, Backend::Parallel, Goal::time(SPLASH_SECONDS))?;
    let (_, cpu_check) = harness.cpus_agree(&splash, CPU_STEPS)?;
    if !harness.suits_gpu(validation) {
        return Ok(vec![cpu_check]);
    }

    let one_step = |backend| harness.run_from(validation, &splash, backend, Goal::steps(splash.step + 1));
    let (serial, _) = one_step(Backend::Serial)?;
    let (gpu, _) = one_step(Backend::Gpu)?;

    let pairs = state::particles(&serial).iter().zip(state::particles(&gpu));
    let max_difference = pairs.map(|(serial, gpu)| serial.velocity.distance(gpu.velocity)).max_by(f32::total_cmp);
    let max_kick = f64::from(state::clock(&serial).maxima.acceleration) * (serial.time - splash.time);
    let error = f64::from(max_difference.unwrap_or(f32::NAN)) / max_kick;
    let gpu_check =
        Check::error("acceleration error over the largest", Backend::Gpu, error, 1e-4, "the serial backend");
    Ok(vec![cpu_check, gpu_check])
}
