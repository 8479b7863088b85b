//! An entry of `obstacles`: a mesh that is fixed, free to move, or moved as prescribed.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{MAX_COORDINATE, MeshKeys, Size, is_in_range, is_positive};
use crate::model::choice;
use crate::model::shared_params::LengthUnit;

/// A motion repeats no faster than this, in seconds.
const MIN_PERIOD: f64 = 0.01;
/// No time or angle in a motion's table is larger than this.
const MAX_TABLE_NUMBER: f64 = 1e6;

choice! {
    /// What a mesh stands for.
    #[derive(Default)]
    pub enum Body {
        /// Each connected part is a shell if it has an opening, and otherwise a solid.
        #[default]
        Auto = "auto",
        /// All that the surface encloses.
        Solid = "solid",
        /// Only the surface, as for a cup or a pipe.
        Shell = "shell",
        /// All that the surface does not enclose, so that the water is inside.
        Container = "container",
        /// All that lies under the surface.
        Terrain = "terrain",
    }
}

choice! {
    /// A way in which a body can move: along an axis, or turning about one.
    pub enum Freedom { X = "x", Y = "y", Z = "z", TurnX = "rx", TurnY = "ry", TurnZ = "rz" }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Obstacle {
    /// The start of the names of the obstacle's series. Without it, there are none.
    pub name: Option<String>,
    shape: Option<String>,
    file: Option<PathBuf>,
    position: Option<[f64; 3]>,
    size: Option<Size>,
    unit: Option<LengthUnit>,
    rotation: [f64; 3],
    pub body: Body,
    /// In kg/m³. This or `mass` makes the obstacle free to move.
    pub density: Option<f64>,
    /// In kg.
    pub mass: Option<f64>,
    /// The ways in which a free body may move. Without it, all.
    pub free: Option<Vec<Freedom>>,
    /// A free body's velocity at the start, in m/s.
    pub velocity: Option<[f64; 3]>,
    /// A free body's angular velocity at the start, in degrees a second about x, y and z.
    pub spin: Option<[f64; 3]>,
    pub motion: Option<Motion>,
}

/// A prescribed motion: a turn about `axis` through `pivot`, and then a shift. Both follow a sine, or else a table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Motion {
    /// A sine's period, in seconds.
    pub period: Option<f64>,
    /// A sine's largest shift, in metres.
    pub amplitude: Option<[f64; 3]>,
    /// A sine's largest turn, in degrees.
    pub angle: Option<f64>,
    /// Rows of a time, a shift along x, y and z, and optionally a turn in degrees.
    pub table: Option<Vec<Vec<f64>>>,
    /// Whether the table starts over at its last time.
    pub repeat: bool,
    /// Without it, z.
    pub axis: Option<[f64; 3]>,
    /// Without it, the body's centre.
    pub pivot: Option<[f64; 3]>,
}

impl Obstacle {
    /// What messages call this obstacle, which has this index in the layout.
    pub fn label(&self, index: usize) -> String {
        match &self.name {
            Some(name) => format!("the obstacle {name}"),
            None => format!("obstacle {}", index + 1),
        }
    }

    pub fn mesh_keys(&self) -> MeshKeys<'_> {
        MeshKeys {
            shape: self.shape.as_deref(),
            file: self.file.as_deref(),
            position: self.position,
            size: self.size,
            unit: self.unit,
            rotation: self.rotation,
        }
    }

    /// An obstacle that stays where it is, for a mesh that the parameters place.
    pub fn fixed(name: Option<String>, body: Body) -> Self {
        Self { name, body, ..Self::default() }
    }

    pub fn is_free(&self) -> bool {
        self.density.is_some() || self.mass.is_some()
    }

    pub fn moves(&self) -> bool {
        self.is_free() || self.motion.is_some()
    }

    pub(super) fn check(&self, label: &str) -> Result<()> {
        self.mesh_keys().check(label)?;
        let ways_to_move = [self.density.is_some(), self.mass.is_some(), self.motion.is_some()];
        ensure!(
            ways_to_move.iter().filter(|way| **way).count() <= 1,
            "{label} takes only one of density, mass and motion"
        );
        ensure!(self.density.or(self.mass).is_none_or(is_positive), "{label} needs a density or a mass above 0");
        ensure!(
            self.is_free() || (self.free.is_none() && self.velocity.is_none() && self.spin.is_none()),
            "{label} needs a density or a mass to take free, velocity or spin"
        );
        ensure!(
            !self.moves() || !matches!(self.body, Body::Container | Body::Terrain),
            "{label} is a {}, which cannot move; a shell can",
            self.body
        );

        let [velocity, spin] = [self.velocity, self.spin].map(Option::unwrap_or_default);
        let start = [velocity, spin].concat();
        ensure!(is_in_range(&start), "{label} needs no number beyond {MAX_COORDINATE} in its velocity and spin");
        for (freedom, speed) in <Freedom as crate::model::Choice>::VARIANTS.iter().zip(start) {
            ensure!(
                speed == 0.0 || self.is_free_in(*freedom),
                "{label} starts moving in {freedom}, in which it is not free"
            );
        }
        self.motion.iter().try_for_each(|motion| motion.check(label))
    }

    pub fn is_free_in(&self, freedom: Freedom) -> bool {
        self.is_free() && self.free.as_ref().is_none_or(|free| free.contains(&freedom))
    }
}

impl Motion {
    fn check(&self, label: &str) -> Result<()> {
        let axis = self.axis.unwrap_or([0.0, 0.0, 1.0]);
        let vectors = [axis, self.pivot.unwrap_or_default(), self.amplitude.unwrap_or_default()];
        ensure!(
            is_in_range(vectors.as_flattened()) && is_in_range(self.angle.as_slice()) && axis != [0.0; 3],
            "the motion of {label} needs an axis that is not zero, and no number beyond {MAX_COORDINATE}"
        );

        let swings = self.amplitude.is_some() || self.angle.is_some();
        let Some(table) = &self.table else {
            let has_period = self.period.is_some_and(|period| (MIN_PERIOD..=MAX_COORDINATE).contains(&period));
            ensure!(
                swings && has_period && !self.repeat,
                "the motion of {label} needs a table, or else an amplitude or an angle, \
                 with a period from {MIN_PERIOD} to {MAX_COORDINATE} s"
            );
            return Ok(());
        };

        ensure!(!swings && self.period.is_none(), "the motion of {label} has a table, so it takes no sine's keys");
        ensure!(table.len() >= 2, "the motion of {label} needs two rows or more in its table");
        let mut previous_time = None;
        for (row, number) in table.iter().zip(1..) {
            let is_whole = matches!(row.len(), 4 | 5) && row.len() == table[0].len();
            ensure!(
                is_whole && is_in_range(&row[1..4]) && row.iter().all(|number| number.abs() <= MAX_TABLE_NUMBER),
                "row {number} of the motion of {label} must be [time, x, y, z], or like every other row [time, x, y, z, degrees]"
            );
            let time = row[0] as f32;
            let is_later = previous_time.map_or(time >= 0.0, |previous| time > previous);
            ensure!(
                is_later,
                "row {number} of the motion of {label} needs a later time than the row before, from 0 on"
            );
            previous_time = Some(time);
        }

        if self.repeat
            && let [first, .., last] = table.as_slice()
        {
            let turn = last.get(4).zip(first.get(4)).map_or(0.0, |(last, first)| last - first);
            ensure!(
                first[1..4] == last[1..4] && turn % 360.0 == 0.0 && (MIN_PERIOD..=MAX_COORDINATE).contains(&last[0]),
                "the motion of {label} repeats, so its last row must return to the place of its first, \
                 after {MIN_PERIOD} to {MAX_COORDINATE} s"
            );
        }
        Ok(())
    }
}
