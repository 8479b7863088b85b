//! Parameters that several simulations have.

use glam::Vec3;

use super::{Applies, ParamSpec, Params, Value};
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

impl Params {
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
