//! Checks what rounding to whole spacings does to the tank and the water. A large change is refused, and a small one
//! gets a warning. Either message gives a size or a spacing at which the change would go away.

use anyhow::{Result, bail};
use glam::DVec3;

use super::lattice::{Dimensions, Lattice, Resolution};
use super::params::{TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH};
use crate::model::shared_params::AS_STORED;
use crate::model::{Scene, format_number};

/// A length may change by this fraction without a warning.
const WARNING_TOLERANCE: f64 = 0.03;
/// A side of the water may change by this fraction at most. Any side of over two and a half spacings does.
const REFUSAL_TOLERANCE: f64 = 0.2 + 1e-9;
/// The resolution that a refusal advises leaves no length wrong by more than this fraction.
const ADVISED_TOLERANCE: f64 = 0.1;
/// The advice divides the spacing by this at most.
const MAX_REFINEMENT: f64 = 1000.0;
/// Each spacing that is tried for the advice is the one before divided by this.
const REFINEMENT_STEP: f64 = 1.03;
/// Faces closer than this, in metres, are meant to touch.
const CONTACT_TOLERANCE: f64 = 1e-6;
const MAX_LISTED_LENGTHS: usize = 4;
const AXIS_NAMES: [&str; 3] = ["length", "height", "width"];

/// A length of the scene in metres, as it was requested and as the lattice has it.
struct Length {
    name: String,
    requested: f64,
    rounded: f64,
    is_side_of_water: bool,
}

impl Length {
    fn relative_error(&self) -> f64 {
        (self.rounded / self.requested - 1.0).abs()
    }

    fn describe(&self) -> String {
        format!("{} is {} m rather than {}", self.name, format_number(self.rounded), format_number(self.requested))
    }
}

/// Gives warnings for the lengths that have changed noticeably. Fails if the water would be another body altogether.
pub fn check(scene: &Scene, requested: &Dimensions) -> Result<Vec<String>> {
    let resolution = Resolution::of(scene);
    let spacing = format_number(Lattice::fitting(requested, resolution).spacing);
    let mut changed = lengths(requested, resolution);
    changed.retain(|length| length.relative_error() > WARNING_TOLERANCE);
    changed.sort_by(|a, b| b.relative_error().total_cmp(&a.relative_error()));

    let is_refused = |length: &&Length| length.is_side_of_water && length.relative_error() > REFUSAL_TOLERANCE;
    if let Some(worst) = changed.iter().find(is_refused)
        && !scene.params.get(AS_STORED)
    {
        let advice = advise(requested, resolution, ADVISED_TOLERANCE);
        bail!("with particles {spacing} m apart, {}; {advice}", worst.describe());
    }

    let mut warnings = Vec::new();
    if !changed.is_empty() {
        let listed = Vec::from_iter(changed.iter().take(MAX_LISTED_LENGTHS).map(Length::describe)).join(", ");
        let rest = if changed.len() > MAX_LISTED_LENGTHS { ", and more" } else { "" };
        let advice = advise(requested, resolution, WARNING_TOLERANCE);
        warnings.push(format!("lengths are whole spacings of {spacing} m, so {listed}{rest}; {advice}"));
    }
    for (param, side) in [TANK_LENGTH, TANK_HEIGHT, TANK_WIDTH].into_iter().zip(requested.tank_size.to_array()) {
        if side > scene.params.get(param) {
            warnings.push(format!("{} was raised to {} m, to hold the water", param.key(), format_number(side)));
        }
    }
    Ok(warnings)
}

/// The sides of the tank and of each block of water, and the gaps that rounding closes.
fn lengths(requested: &Dimensions, resolution: Resolution) -> Vec<Length> {
    let lattice = Lattice::fitting(requested, resolution);
    let mut lengths = Vec::new();
    for (axis, side) in AXIS_NAMES.into_iter().enumerate() {
        lengths.push(Length {
            name: format!("the tank's {side}"),
            requested: requested.tank_size[axis],
            rounded: lattice.tank_sites[axis] * lattice.spacing,
            is_side_of_water: false,
        });
        for (index, ([low, high], [first, end])) in requested.blocks.iter().zip(&lattice.blocks).enumerate() {
            let block =
                if requested.blocks.len() > 1 { format!("water block {}", index + 1) } else { "the water".to_owned() };
            lengths.push(Length {
                name: format!("the {side} of {block}"),
                requested: high[axis] - low[axis],
                rounded: (end[axis] - first[axis]) * lattice.spacing,
                is_side_of_water: true,
            });
            for gap in closed_gaps(requested, &lattice, index, axis) {
                let name = format!("a gap beside {block} along its {side}");
                lengths.push(Length { name, requested: gap, rounded: 0.0, is_side_of_water: false });
            }
        }
    }
    lengths
}

/// The widths in metres of the gaps that rounding closes along `axis`, between a block and what it faces.
fn closed_gaps(requested: &Dimensions, lattice: &Lattice, block_index: usize, axis: usize) -> Vec<f64> {
    let [low, high] = requested.blocks[block_index];
    let [first, end] = lattice.blocks[block_index];
    let other_axes = [(axis + 1) % 3, (axis + 2) % 3];
    let faces = |other_low: DVec3, other_high: DVec3| {
        other_axes.iter().all(|&across| other_low[across] < high[across] && low[across] < other_high[across])
    };

    let mut closed = Vec::new();
    let mut add_if_closed = |metres: f64, sites: f64| {
        if metres > CONTACT_TOLERANCE && sites <= 0.0 {
            closed.push(metres);
        }
    };
    for (&[other_low, other_high], [other_first, _]) in requested.blocks.iter().zip(&lattice.blocks) {
        if faces(other_low, other_high) {
            add_if_closed(other_low[axis] - high[axis], other_first[axis] - end[axis]);
        }
    }
    add_if_closed(low[axis], first[axis]);
    add_if_closed(requested.tank_size[axis] - high[axis], lattice.tank_sites[axis] - end[axis]);
    closed
}

/// A clause that names a finer resolution at which no length is wrong by more than `tolerance`.
fn advise(requested: &Dimensions, resolution: Resolution, tolerance: f64) -> String {
    let factors = std::iter::successors(Some(REFINEMENT_STEP), |factor| Some(factor * REFINEMENT_STEP));
    let mut candidates = factors.take_while(|factor| *factor < MAX_REFINEMENT).map(|factor| resolution.refined(factor));
    let resolves =
        |finer: &Resolution| lengths(requested, *finer).iter().all(|length| length.relative_error() <= tolerance);
    match candidates.find(resolves) {
        Some(finer) => format!("{finer} would resolve it"),
        None => "no size would resolve it".to_owned(),
    }
}
