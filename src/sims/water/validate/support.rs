//! What water's validation cases and tests have in common.

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Scene, Series, State, Task};
use crate::sims::water::tank::Tank;
use crate::sims::water::{Water, state};
use crate::validation::{TestHarness, metric};

/// The built-in scene `name`, with about `size` particles and these parameters changed.
pub fn built_in_harness(name: &str, size: u64, settings: &[(&str, &str)]) -> Result<TestHarness<Tank>> {
    harness_of(&Scene::built_in(name, &[&Water])?.with(Some(size), settings)?)
}

pub fn harness_of(scene: &Scene) -> Result<TestHarness<Tank>> {
    Ok(TestHarness::new(Arc::new(Tank::new(scene, &Task::default())?), &scene.params))
}

/// How many particles are outside the tank or inside an obstacle.
pub fn escaped_count(harness: &TestHarness<Tank>, state: &State) -> f64 {
    metric(&harness.metrics(state), "escaped")
}

/// The height of the water's centre of mass, in metres.
pub fn mean_height(state: &State) -> f64 {
    mean(state::particles(state).iter().map(|particle| f64::from(particle.position.y)))
}

/// The value at `time` of the series that has this `index`, by linear interpolation. It is NaN after the last row.
pub fn value_at(series: &Series, index: usize, time: f64) -> f64 {
    let Some([before, after]) = series.rows().array_windows().find(|[_, after]| after[0] >= time) else {
        return f64::NAN;
    };
    let column = 1 + index;
    before[column] + (after[column] - before[column]) * (time - before[0]) / (after[0] - before[0])
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
