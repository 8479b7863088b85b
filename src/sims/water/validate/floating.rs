//! Bodies that float must come to rest at the draft that displaces their weight, even one far lighter than water.

use std::f64::consts::PI;

use anyhow::Result;

use super::support::{escaped_count, harness_from_toml, mean_from};
use crate::model::Goal;
use crate::numerics::roots::bisect;
use crate::select::Backend;
use crate::validation::{Check, Validation};

const SPACING: f64 = 0.025;
const TANK_SIDE: f64 = 0.5;
const DEPTH: f64 = 0.2;
/// A body's height is a mean from the first of these times to the second. It still bobs a little.
const MEAN_SECONDS: [f64; 2] = [1.5, 3.0];
const BOX_SIZE: [f64; 3] = [0.3, 0.11, 0.26];
const DIAMETER: f64 = 0.2;

/// A body of uniform density that is dropped from just over the water.
struct Float {
    shape: &'static str,
    size: [f64; 3],
    /// Over the water's.
    relative_density: f64,
    /// The volume that is under water at a draft.
    displacement: fn(f64) -> f64,
}

pub fn run(validation: &Validation) -> Result<Vec<Check>> {
    let of_box = |draft| BOX_SIZE[0] * BOX_SIZE[2] * draft;
    let of_sphere = |draft: f64| PI * draft * draft * (DIAMETER / 2.0 - draft / 3.0);
    let floats = [
        Float { shape: "box", size: BOX_SIZE, relative_density: 0.6, displacement: of_box },
        Float { shape: "box", size: BOX_SIZE, relative_density: 0.1, displacement: of_box },
        Float { shape: "sphere", size: [DIAMETER; 3], relative_density: 0.4, displacement: of_sphere },
    ];
    validation.on_each(|backend| floats.iter().map(|float| check_draft(validation, backend, float)).collect())
}

fn check_draft(validation: &Validation, backend: Backend, float: &Float) -> Result<Check> {
    let Float { shape, size, relative_density, displacement } = *float;
    let density = 1000.0 * relative_density;
    let position = [TANK_SIDE / 2.0, DEPTH + SPACING / 2.0, TANK_SIDE / 2.0];
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = {TANK_SIDE}, tank_height = 0.5, tank_width = {TANK_SIDE}, spacing = {SPACING} }}
        layout.water = [{{ level = {DEPTH} }}]
        layout.obstacles = [{{ name = 'float', shape = '{shape}', position = {position:?}, size = {size:?}, density = {density} }}]"
    ))?;
    let [start, end] = MEAN_SECONDS;
    let (state, series) = harness.run(validation, backend, Goal::time(end))?;

    let height = size[1];
    let displaced = relative_density * displacement(height);
    let [draft, _] = bisect([0.0, height], 40, f64::midpoint, |draft| displacement(draft) > displaced);
    let level = DEPTH + displaced / (TANK_SIDE * TANK_SIDE);
    let found_draft = level - (mean_from(&harness.setup, &series, "float_y", start)? - height / 2.0);
    let error = if escaped_count(&harness, &state) == 0.0 { (found_draft - draft) / SPACING } else { f64::NAN };
    let name = format!("draft of a {shape} of {density} kg/m³, error in spacings");
    Ok(Check::error(&name, backend, error, 0.5, "Archimedes"))
}
