//! A scene file's `[layout]`: the water, obstacles, openings, wave maker and probes that it places in the tank.
//!
//! Positions are in metres from the tank's low corner, with y up. This module checks each entry by itself. Whether the
//! entries fit the tank and each other is checked where they are built.

mod mesh;
mod obstacle;
mod openings;
mod probe;
mod water;

use anyhow::{Context, Result, ensure};
pub use mesh::{MeshKeys, MeshSource, Size};
pub use obstacle::{Body, Freedom, Motion, Obstacle};
pub use openings::{Inlet, MAX_OPENINGS, Outlet, Waves};
pub use probe::{Measured, Probe, ProbeKind};
use serde::Deserialize;
pub use water::{Fill, Water};

use crate::model::Scene;

/// No number in a layout is larger than this.
const MAX_COORDINATE: f64 = 1000.0;
const MAX_PROBES: usize = 1000;
/// The columns that every water series has, whose names a probe may not take.
const RESERVED_NAMES: [&str; 4] = ["time", "front", "energy", "compression"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Layout {
    /// If there is none, and no inlet either, the parameters give one block against the back wall.
    pub water: Vec<Water>,
    pub obstacles: Vec<Obstacle>,
    pub inlets: Vec<Inlet>,
    pub outlets: Vec<Outlet>,
    pub waves: Option<Waves>,
    pub probes: Vec<Probe>,
    /// The most particles that inlets may fill the tank with.
    pub max_particles: Option<u32>,
    pub measured: Option<Measured>,
}

impl Layout {
    /// Reads the scene's layout, and fails on the first mistake in it.
    pub fn read(scene: &Scene) -> Result<Self> {
        let layout: Self = scene.read_layout()?;
        layout.check().with_context(|| scene.name.clone())?;
        Ok(layout)
    }

    fn check(&self) -> Result<()> {
        ensure!(self.probes.len() <= MAX_PROBES, "a scene has at most {MAX_PROBES} probes");
        let opening_count = self.inlets.len().max(self.outlets.len());
        ensure!(opening_count <= MAX_OPENINGS, "a scene has at most {MAX_OPENINGS} inlets, and as many outlets");

        for (index, water) in self.water.iter().enumerate() {
            water.check(&Water::label(index))?;
        }
        for (index, obstacle) in self.obstacles.iter().enumerate() {
            obstacle.check(&obstacle.label(index))?;
        }
        for (index, inlet) in self.inlets.iter().enumerate() {
            inlet.check(&Inlet::label(index))?;
        }
        for (index, outlet) in self.outlets.iter().enumerate() {
            outlet.check(&Outlet::label(index))?;
        }
        self.waves.iter().try_for_each(Waves::check)?;
        self.measured.iter().try_for_each(Measured::check)?;

        let mut probe_names = RESERVED_NAMES.to_vec();
        for Probe { name, position, .. } in &self.probes {
            check_name("probe", name, &mut probe_names)?;
            ensure!(is_in_range(position), "the probe {name} needs a position within {MAX_COORDINATE} m");
        }
        let mut obstacle_names = Vec::new();
        for name in self.obstacles.iter().filter_map(|obstacle| obstacle.name.as_deref()) {
            check_name("obstacle", name, &mut obstacle_names)?;
        }
        Ok(())
    }
}

/// Fails unless `name` can head a column and is not yet `taken`, which it then is.
fn check_name<'a>(what: &str, name: &'a str, taken: &mut Vec<&'a str>) -> Result<()> {
    let is_identifier = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
    ensure!(
        is_identifier && !taken.contains(&name),
        "the {what} name \"{name}\" must be new, and be a letter followed by letters, digits, _ or ."
    );
    taken.push(name);
    Ok(())
}

/// Whether no number is beyond [`MAX_COORDINATE`] or NaN.
fn is_in_range(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.abs() <= MAX_COORDINATE)
}

/// Whether `number` is above zero and finite.
fn is_positive(number: f64) -> bool {
    number > 0.0 && number.is_finite()
}
