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
    pub enum GpuPrecision { Auto = "auto", Best = "best", F32 = "f32" }
}

choice! {
    /// The unit of a mesh file's coordinates.
    pub enum LengthUnit {
        Metre = "m",
        Centimetre = "cm",
        Millimetre = "mm",
        Micrometre = "um",
        Kilometre = "km",
        Inch = "in",
        Foot = "ft",
    }
}

impl LengthUnit {
    pub fn in_metres(self) -> f64 {
        match self {
            Self::Metre => 1.0,
            Self::Centimetre => 1e-2,
            Self::Millimetre => 1e-3,
            Self::Micrometre => 1e-6,
            Self::Kilometre => 1e3,
            Self::Inch => 0.0254,
            Self::Foot => 0.3048,
        }
    }
}

pub const CUT: Param<Cut> = Param::choice("cut", "Cut away").help("Hides a part, to show the inside.").live();

pub const PRECISION: Param<GpuPrecision> = Param::choice("precision", "GPU precision")
    .help("Auto is f64 where the GPU is fast at it, and best is f64 wherever the GPU has it. The CPU always uses f64.");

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

    /// The floating-point type that [`PRECISION`] asks for on `gpu`. The first call may block, to time `f64`.
    pub fn precision_on(&self, gpu: &Gpu) -> Precision {
        match self.get(PRECISION) {
            GpuPrecision::Auto if gpu.has_fast_f64() => Precision::Double,
            GpuPrecision::Best => gpu.best_precision(),
            GpuPrecision::Auto | GpuPrecision::F32 => Precision::Single,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpu_with_f64_slowdown;

    #[test]
    fn auto_takes_f64_only_where_it_is_fast_and_best_wherever_it_exists() {
        for (slowdown, expected) in [(2.0, Precision::Double), (32.0, Precision::Single)] {
            let Some(gpu) = gpu_with_f64_slowdown(slowdown) else { return };
            let mut params = Params::defaults(&[PRECISION.spec]);
            assert_eq!(params.precision_on(&gpu), expected);
            params.set("precision", "best").unwrap();
            assert_eq!(params.precision_on(&gpu), Precision::Double);
        }
    }
}
