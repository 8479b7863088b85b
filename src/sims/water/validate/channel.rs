//! Inlets and outlets: the volume must follow the flux, and a steady channel must hold its level.

use anyhow::Result;

use super::support::{harness_from_toml, mean_from, samples};
use crate::model::Goal;
use crate::select::Backend;
use crate::validation::{Check, Validation, largest_error, metric};

const SOURCE: &str = "conservation of volume";

/// The inlet's height and width, which are no whole spacings, and its speed.
const JET: [f64; 3] = [0.11, 0.17, 0.5];
const FILLING_SECONDS: f64 = 2.0;

const DEPTH: f64 = 0.16;
const SPEED: f64 = 0.4;
const CHANNEL_SECONDS: f64 = 30.0;
/// The level is taken as a mean over each stretch of this many seconds.
const STRETCH_SECONDS: f64 = 3.0;

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    validation.on_each(|backend| {
        Ok([vec![check_filling(validation, backend)?], check_channel(validation, backend)?].concat())
    })
}

fn check_filling(validation: &Validation, backend: Backend) -> Result<Check> {
    let [height, width, speed] = JET;
    let (top, side) = (0.2 + height, 0.05 + width);
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = 0.6, tank_height = 0.4, tank_width = 0.3, spacing = 0.025 }}
        layout.inlets = [{{ min = [0, 0.2, 0.05], max = [0, {top}, {side}], velocity = [{speed}, 0, 0] }}]"
    ))?;
    let (end, _) = harness.run(validation, backend, Goal::time(FILLING_SECONDS))?;
    let error = metric(&harness.metrics(&end), "volume") / (height * width * speed * end.time) - 1.0;
    Ok(Check::error("volume from an inlet, error", backend, error, 0.02, SOURCE))
}

fn check_channel(validation: &Validation, backend: Backend) -> Result<Vec<Check>> {
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = 1, tank_height = 0.3, tank_width = 0.12, spacing = 0.02 }}
        [layout]
        water = [{{ level = {DEPTH}, velocity = [{SPEED}, 0, 0] }}]
        inlets = [{{ min = [0, 0, 0], max = [0, {DEPTH}, 0.12], velocity = [{SPEED}, 0, 0] }}]
        outlets = [{{ min = [0.92, 0, 0], max = [1, 0.3, 0.12] }}]
        probes = [
            {{ name = 'level', kind = 'height', position = [0.5, 0, 0.06] }},
            {{ name = 'flow', kind = 'velocity', position = [0.5, 0.08, 0.06] }},
        ]"
    ))?;
    let (_, series) = harness.run(validation, backend, Goal::time(CHANNEL_SECONDS))?;

    let levels = samples(&harness.setup, &series, "level", 0.0..CHANNEL_SECONDS)?;
    let stretches = levels.chunk_by(|a, b| (a[0] / STRETCH_SECONDS).floor() == (b[0] / STRETCH_SECONDS).floor());
    let mean_level = |stretch: &[[f64; 2]]| stretch.iter().map(|[_, level]| level).sum::<f64>() / stretch.len() as f64;
    let level_error = largest_error(stretches.map(|stretch| mean_level(stretch) / DEPTH - 1.0));
    let speed_error = mean_from(&harness.setup, &series, "flow_vx", CHANNEL_SECONDS / 2.0)? / SPEED - 1.0;
    Ok(vec![
        Check::error("a channel's level over 30 s, worst error", backend, level_error, 0.02, SOURCE),
        Check::error("a channel's speed, error", backend, speed_error, 0.02, SOURCE),
    ])
}
