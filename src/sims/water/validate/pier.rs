//! The force of a dam break on a square column, against Yeh and Petroff's experiment (Gomez-Gesteira and Dalrymple 2004,
//! J. Waterway Port Coastal Ocean Eng. 130, 63). The run has the experiment's own size, its wet floor, and a gate.
//! Its walls are no-slip: with no friction at all, the front is too steep, and the peak a third too high.

use anyhow::{Context, Result};

use super::support::{harness_from_toml, integral, samples, series_index};
use crate::model::{Goal, Scene};
use crate::sims::water::Water;
use crate::sims::water::layout::Layout;
use crate::sims::water::plots::PRESSURE_MEAN_SECONDS;
use crate::validation::{Check, Validation};

const CITATION: &str = "Yeh and Petroff";
/// The built-in scene, which has the measurements, is this many times the experiment's size.
const SCENE_SCALE: f64 = 9.0;
/// The gate clears the water in about this time. That is an assumption, since the data do not say.
const GATE_SECONDS: f64 = 0.1;
const SECONDS: f64 = 1.8;
/// The impulse is taken up to this time, when the flow round the column has stopped.
const IMPULSE_SECONDS: f64 = 1.3;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let backend = validation.fastest_backend();
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = 1.6, tank_height = 0.75, tank_width = 0.61, spacing = 0.01, walls = 'no-slip' }}
        layout.water = [{{ min = [0, 0, 0], max = [0.4, 0.3, 0.61] }}, {{ level = 0.01 }}]
        [[layout.obstacles]]
        name = 'pier'
        shape = 'box'
        position = [0.96, 0, 0.31]
        size = [0.12, 0.75, 0.12]
        [[layout.obstacles]]
        shape = 'box'
        position = [0.42, 0, 0.305]
        size = [0.04, 0.4, 0.7]
        motion.table = [[0, 0, 0, 0], [{GATE_SECONDS}, 0, 0.35, 0]]"
    ))?;
    let (_, series) = harness.run(validation, backend, Goal::time(SECONDS))?;

    let smoothed = series.centred_mean(series_index(&harness.setup, "pier_fx")?, PRESSURE_MEAN_SECONDS);
    let by_force = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
    let [peak_time, peak] = *smoothed.iter().max_by(by_force).context("there is no sample")?;
    let [reversal_time, reversed] = *smoothed.iter().min_by(by_force).context("there is no sample")?;
    let impulse = integral(&samples(&harness.setup, &series, "pier_fx", 0.0..IMPULSE_SECONDS)?);

    Ok(vec![
        Check::within("peak of the force's 30 ms mean, N", backend, peak, 0.75 * 33.0..=1.25 * 33.0, CITATION),
        Check::within("time of that peak, s", backend, peak_time, 0.32..=0.48, CITATION),
        Check::error("impulse up to 1.3 s, error", backend, impulse / measured_impulse()? - 1.0, 0.2, CITATION),
        Check::within("largest reversed force, N", backend, -reversed, 6.0..=16.0, CITATION),
        Check::within("time of that force, s", backend, reversal_time, 1.4..=1.7, CITATION),
    ])
}

/// The experiment's impulse in N s, from the points of the built-in scene.
fn measured_impulse() -> Result<f64> {
    let measured =
        Layout::read(&Scene::built_in("pier", &[&Water])?)?.measured.context("the scene has no measurements")?;
    let unscaled = measured.points.iter().map(|[time, force]| [time / SCENE_SCALE.sqrt(), force / SCENE_SCALE.powi(3)]);
    Ok(integral(&unscaled.filter(|[time, _]| *time <= IMPULSE_SECONDS).collect::<Vec<_>>()))
}
