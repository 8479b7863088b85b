//! What water's validation cases and tests have in common.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::model::{Scene, Series, State, Task};
use crate::sims::water::tank::Tank;
use crate::sims::water::{Water, state};
use crate::validation::{TestHarness, metric};

/// The built-in scene `name`, with about `size` particles and these parameters changed.
pub fn built_in_harness(name: &str, size: u64, settings: &[(&str, &str)]) -> Result<TestHarness<Tank>> {
    harness_of(&Scene::built_in(name, &[&Water])?.with(Some(size), settings)?)
}

/// A water scene with `text` as the rest of its file.
fn scene_from_toml(text: &str) -> Result<Scene> {
    Scene::from_toml(&format!("simulation = 'water'\n{text}"), Path::new("mine.toml"), &[&Water])
}

/// The harness of a water scene with `text` as the rest of its file.
pub fn harness_from_toml(text: &str) -> Result<TestHarness<Tank>> {
    harness_of(&scene_from_toml(text)?)
}

/// A small scene that runs every pass: it has waves, an inlet, an outlet, each kind of body and each kind of probe.
pub fn busy_scene() -> Result<Scene> {
    scene_from_toml(
        "size = 2000
        params = { tank_length = 1.6, tank_height = 0.7, tank_width = 0.4, tilt = 2 }
        [layout]
        water = [{ level = 0.2 }]
        waves = { height = 0.08, period = 0.7, beach = 0.6 }
        inlets = [{ min = [0.3, 0.5, 0.1], max = [0.42, 0.5, 0.22], velocity = [0.2, -0.6, 0] }]
        outlets = [{ min = [1.44, 0, 0], max = [1.6, 0.7, 0.4] }]
        probes = [
            { name = 'level', kind = 'height', position = [0.5, 0, 0.2] },
            { name = 'floor', kind = 'pressure', position = [0.5, 0, 0.2] },
            { name = 'flow', kind = 'velocity', position = [0.5, 0.1, 0.2] },
        ]
        obstacles = [
            { name = 'ball', shape = 'sphere', position = [0.7, 0.25, 0.2], size = 0.18, density = 600 },
            { name = 'post', shape = 'box', position = [1, 0, 0.1], size = [0.1, 0.4, 0.1] },
            { shape = 'box', position = [1.2, 0, 0.3], size = 0.14, motion = { period = 1, amplitude = [0.03, 0, 0] } },
        ]",
    )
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

pub fn series_index(tank: &Tank, name: &str) -> Result<usize> {
    tank.columns.index_of(name).with_context(|| format!("there is no series {name}"))
}

/// The samples of the series `name` that were taken `during` these times, each as its time and value.
pub fn samples(tank: &Tank, series: &Series, name: &str, during: Range<f64>) -> Result<Vec<[f64; 2]>> {
    let column = 1 + series_index(tank, name)?;
    Ok(series.rows().iter().filter(|row| during.contains(&row[0])).map(|row| [row[0], row[column]]).collect())
}

/// The integral over time of `samples`, by the trapezoidal rule.
pub fn integral(samples: &[[f64; 2]]) -> f64 {
    samples.array_windows().map(|[before, after]| (after[0] - before[0]) * before[1].midpoint(after[1])).sum()
}

/// The mean over time of the series `name`, from the time `start` on.
pub fn mean_from(tank: &Tank, series: &Series, name: &str, start: f64) -> Result<f64> {
    let samples = samples(tank, series, name, start..f64::INFINITY)?;
    let duration = samples.last().zip(samples.first()).map_or(f64::NAN, |(last, first)| last[0] - first[0]);
    Ok(integral(&samples) / duration)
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
