//! What rounding to whole spacings does to the tank and the water: too much is refused, and the rest is said.

use anyhow::{Result, bail};

use super::layout::{Dimensions, Lattice, Layout};
use super::params::{TANK_HEIGHT, TANK_LENGTH, TANK_WIDTH};
use crate::model::{AS_STORED, Scene, format_number, rough_count};

/// A length may change by this share without a word.
const QUIET_ERROR: f64 = 0.03;
/// A side of the water may change by this share at most, which any of over two and a half spacings meets.
const MAX_ERROR: f64 = 0.2 + 1e-9;
/// The size that a refusal advises leaves no length wrong by more than this share.
const ADVISED_ERROR: f64 = 0.1;
const MAX_ADVISED_SIZE: f64 = 1e12;
const SIDES: [&str; 3] = ["length", "height", "width"];

/// A length of the scene, as it was asked for and as the lattice has it.
struct Length {
    name: String,
    asked: f64,
    built: f64,
    is_water: bool,
}

impl Length {
    fn error(&self) -> f64 {
        (self.built / self.asked - 1.0).abs()
    }

    fn describe(&self) -> String {
        format!("{} is {} m rather than {}", self.name, format_number(self.built), format_number(self.asked))
    }
}

fn lengths(asked: &Dimensions, size: u64) -> Vec<Length> {
    /// Faces closer than this, in metres, are meant to touch.
    const TOUCHING: f64 = 1e-6;
    let lattice = Lattice::fitting(asked, size);
    let mut lengths = Vec::new();
    let mut add = |name: String, asked: f64, sites: f64, is_water: bool| {
        lengths.push(Length { name, asked, built: sites * lattice.spacing, is_water });
    };
    for (axis, side) in SIDES.into_iter().enumerate() {
        add(format!("the tank's {side}"), asked.tank[axis], lattice.tank[axis], false);
        for (index, ([low, high], [first, end])) in asked.blocks.iter().zip(&lattice.blocks).enumerate() {
            let block =
                if asked.blocks.len() > 1 { format!("water block {}", index + 1) } else { "the water".to_owned() };
            add(format!("the {side} of {block}"), high[axis] - low[axis], end[axis] - first[axis], true);

            // Gaps to the walls and to the blocks that it faces count only where they close.
            let across = [(axis + 1) % 3, (axis + 2) % 3];
            let faces = |[other_low, other_high]: &[glam::DVec3; 2]| {
                across.iter().all(|&k| other_low[k] < high[k] && low[k] < other_high[k])
            };
            let others = asked.blocks.iter().zip(&lattice.blocks).filter(|(other, _)| faces(other));
            let mut gaps: Vec<[f64; 2]> =
                others.map(|(other, sites)| [other[0][axis] - high[axis], sites[0][axis] - end[axis]]).collect();
            gaps.extend([[low[axis], first[axis]], [asked.tank[axis] - high[axis], lattice.tank[axis] - end[axis]]]);
            for [gap, _] in gaps.into_iter().filter(|[gap, sites]| *gap > TOUCHING && *sites <= 0.0) {
                add(format!("a gap beside {block} along its {side}"), gap, 0.0, false);
            }
        }
    }
    lengths
}

/// Says from which size on the lengths are about right.
fn advice(asked: &Dimensions, size: u64, max_error: f64) -> String {
    const GROWTH: f64 = 1.1;
    let sizes = std::iter::successors(Some(size as f64), |size| Some(size * GROWTH))
        .take_while(|size| *size < MAX_ADVISED_SIZE);
    let as_advised = |size: f64| rough_count(size).replace(',', "").parse().unwrap_or(u64::MAX);
    let fits = |size: &f64| lengths(asked, as_advised(*size)).iter().all(|length| length.error() <= max_error);
    match sizes.skip(1).find(fits) {
        Some(size) => format!("a size of {} would resolve it", as_advised(size)),
        None => "no size would resolve it".to_owned(),
    }
}

/// Gives a warning if a length has changed noticeably. Fails if the water would be a different body altogether.
pub fn check(scene: &Scene, layout: &Layout) -> Result<Vec<String>> {
    const MAX_LISTED: usize = 4;
    let asked = Dimensions::new(scene, layout);
    let spacing = format_number(Lattice::fitting(&asked, scene.size).spacing);
    let mut changed = lengths(&asked, scene.size);
    changed.retain(|length| length.error() > QUIET_ERROR);
    changed.sort_by(|a, b| b.error().total_cmp(&a.error()));
    if let Some(worst) = changed.iter().find(|length| length.is_water && length.error() > MAX_ERROR)
        && !scene.params.is_on(&AS_STORED)
    {
        let advice = advice(&asked, scene.size, ADVISED_ERROR);
        bail!("{}: with particles {spacing} m apart, {}; {advice}", scene.name, worst.describe());
    }

    let mut warnings = Vec::new();
    if !changed.is_empty() {
        let listed = Vec::from_iter(changed.iter().take(MAX_LISTED).map(Length::describe)).join(", ");
        let rest = if changed.len() > MAX_LISTED { ", and more" } else { "" };
        let advice = advice(&asked, scene.size, QUIET_ERROR);
        warnings.push(format!("lengths are whole spacings of {spacing} m, so {listed}{rest}; {advice}"));
    }
    for (axis, spec) in [TANK_LENGTH, TANK_HEIGHT, TANK_WIDTH].iter().enumerate() {
        if asked.tank[axis] > scene.params.number(spec) {
            warnings.push(format!(
                "{} was raised to {} m, to hold the water",
                spec.key,
                format_number(asked.tank[axis])
            ));
        }
    }
    Ok(warnings)
}
