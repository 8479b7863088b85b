//! Parameters that several simulations have.

use glam::Vec3;

use super::param::{Param, choice};
use super::param_spec::{ParamKind, ParamSpec, Value};
use super::params::Params;
use crate::columns::Mapping;
use crate::gpu::{Gpu, Precision};

choice! {
    /// The part of a body that is hidden, to show its inside.
    pub enum Cut { None = "none", Wedge = "wedge", Half = "half" }
}

choice! {
    /// The floating-point type that the user wants on the GPU.
    pub enum GpuPrecision { Best = "best", F32 = "f32" }
}

pub const CUT: Param<Cut> = Param::choice("cut", "Cut away").help("Hides a part, to show the inside.").live();

pub const PRECISION: Param<GpuPrecision> = Param::choice("precision", "GPU precision")
    .help("The best is f64 where the adapter has it. The CPU always uses f64.");

/// Whether input is read as format 1 read it. A scene of format 1 has this on.
pub const AS_STORED: Param<bool> = Param::switch("as_stored", "Read as format 1 did", false)
    .help(
        "Guesses and rounds where a scene of format 1 did, so that its checkpoint still fits. \
         Off, such input is read anew or refused.",
    )
    .folded();

impl Params {
    /// The user's choices of columns.
    pub fn mapping(&self) -> Mapping {
        let choice = |(spec, value): (&ParamSpec, Value)| match (spec.kind, value) {
            (ParamKind::Column, Value::Text(column)) => Some((spec.key, column)),
            _ => None,
        };
        Mapping { chosen: self.iter().filter_map(choice).collect(), is_as_stored: self.get(AS_STORED) }
    }

    /// The corner of the part that [`CUT`] hides: a point is hidden if it lies beyond this on every axis.
    pub fn cut_corner(&self) -> Vec3 {
        match self.get(CUT) {
            Cut::None => Vec3::MAX,
            Cut::Wedge => Vec3::new(0.0, f32::MIN, 0.0),
            Cut::Half => Vec3::new(f32::MIN, 0.0, f32::MIN),
        }
    }

    /// The floating-point type that [`PRECISION`] asks for on `gpu`.
    pub fn precision_on(&self, gpu: &Gpu) -> Precision {
        match self.get(PRECISION) {
            GpuPrecision::Best => gpu.best_precision(),
            GpuPrecision::F32 => Precision::Single,
        }
    }
}
