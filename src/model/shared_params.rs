//! Parameters that several simulations have.

use glam::Vec3;

use super::{Applies, ParamKind, ParamSpec, Params, Value};
use crate::columns::Mapping;
use crate::gpu::{Gpu, Precision};

pub const CUT: ParamSpec = ParamSpec {
    applies: Applies::Live,
    ..ParamSpec::choice("cut", "Cut away", &["none", "wedge", "half"], "Hides a part, to show the inside.")
};
pub const PRECISION: ParamSpec = ParamSpec::choice(
    "precision",
    "GPU precision",
    &["best", "f32"],
    "The best is f64 where the adapter has it. The CPU always uses f64.",
);
/// Scenes of format 1 have it on.
pub const AS_STORED: ParamSpec = ParamSpec::rebuilding(
    "as_stored",
    "Read as format 1 did",
    ParamKind::Switch,
    Value::Switch(false),
    "Guesses and rounds where a scene of format 1 did, so that its checkpoint still fits. Off, such input is read anew or refused.",
)
.folded();

impl Params {
    /// The user's choices of columns.
    pub fn mapping(&self) -> Mapping {
        let choice = |(spec, value): (&ParamSpec, Value)| match (spec.kind, value) {
            (ParamKind::Column, Value::Text(column)) => Some((spec.key, column)),
            _ => None,
        };
        Mapping { chosen: self.iter().filter_map(choice).collect(), is_as_stored: self.is_on(&AS_STORED) }
    }

    /// A point is hidden if it lies beyond this corner on every axis.
    pub fn cut_corner(&self) -> Vec3 {
        match self.get(&CUT) {
            Value::Choice("wedge") => Vec3::new(0.0, f32::MIN, 0.0),
            Value::Choice("half") => Vec3::new(f32::MIN, 0.0, f32::MIN),
            _ => Vec3::MAX,
        }
    }

    pub fn precision_on(&self, gpu: &Gpu) -> Precision {
        if self.is(&PRECISION, "best") { gpu.best_precision() } else { Precision::Single }
    }
}
