//! The thermal properties of a run, from its material and the parameters that overrule that.

use anyhow::Result;

use super::params::{CONDUCTIVITY, DENSITY, DIFFUSIVITY, MATERIAL, SPECIFIC_HEAT, STEADY};
use crate::model::{Params, choice, format_number, usage};

/// A diffusivity that is given may differ by this fraction from the one that the other properties imply.
const DIFFUSIVITY_TOLERANCE: f64 = 0.01;

choice! {
    pub enum Material {
        None = "none",
        Aluminium = "aluminium",
        Aluminium6061 = "aluminium-6061",
        Copper = "copper",
        Brass = "brass",
        Steel = "steel",
        Stainless = "stainless",
        Titanium = "titanium",
        Silicon = "silicon",
        Glass = "glass",
        Abs = "abs",
    }
}

impl Material {
    /// Typical values at 300 K of the conductivity in W/(m K), the density in kg/m³ and the specific heat in J/(kg K).
    fn values(self) -> Option<[f64; 3]> {
        Some(match self {
            Self::None => return None,
            Self::Aluminium => [237.0, 2702.0, 903.0],
            Self::Aluminium6061 => [167.0, 2700.0, 896.0],
            Self::Copper => [401.0, 8933.0, 385.0],
            Self::Brass => [110.0, 8530.0, 380.0],
            Self::Steel => [60.5, 7854.0, 434.0],
            Self::Stainless => [14.9, 7900.0, 477.0],
            Self::Titanium => [21.9, 4500.0, 522.0],
            Self::Silicon => [148.0, 2330.0, 712.0],
            Self::Glass => [1.4, 2500.0, 750.0],
            Self::Abs => [0.17, 1050.0, 1400.0],
        })
    }
}

/// What is known of the material. A steady state needs no diffusivity, and a problem with no watts no conductivity.
#[derive(Clone, Copy)]
pub struct Properties {
    /// In W/(m K).
    pub conductivity: Option<f64>,
    /// In m²/s.
    pub diffusivity: Option<f64>,
    /// In kg/m³.
    pub density: Option<f64>,
}

impl Properties {
    /// Fails if the properties that are given contradict each other, or leave out one that the run needs.
    pub fn of(params: &Params) -> Result<Self> {
        let of_material = params.get(MATERIAL).values();
        let value = |given: Option<f64>, index: usize| given.or(of_material.map(|values| values[index]));
        let conductivity = value(params.get(CONDUCTIVITY), 0);
        let density = value(params.get(DENSITY), 1);
        let specific_heat = value(params.get(SPECIFIC_HEAT), 2);
        let capacity = density.zip(specific_heat).map(|(density, specific_heat)| density * specific_heat);

        let given = params.get(DIFFUSIVITY);
        let implied = conductivity.zip(capacity).map(|(conductivity, capacity)| conductivity / capacity);
        if let Some((given, implied)) = given.zip(implied)
            && (given / implied - 1.0).abs() > DIFFUSIVITY_TOLERANCE
        {
            return Err(usage(format!(
                "diffusivity is {}, but the material's properties give {}; set diffusivity=auto",
                format_number(given),
                format_number(implied)
            )));
        }
        let diffusivity = implied.or(given);
        let conductivity = conductivity.or(given.zip(capacity).map(|(diffusivity, capacity)| diffusivity * capacity));

        if conductivity.is_none() && (density.is_some() || specific_heat.is_some()) {
            return Err(usage("density and specific_heat need a conductivity; set that, or a material"));
        }
        if conductivity.is_some() && diffusivity.is_none() && !params.get(STEADY) {
            return Err(usage(
                "a run in time needs density and specific_heat too; set both, or a material, or steady=true",
            ));
        }
        Ok(Self { conductivity, diffusivity, density })
    }

    /// Whether the user has given any real property, rather than leaving the heat to be watchable.
    pub fn are_real(self) -> bool {
        self.conductivity.is_some() || self.diffusivity.is_some()
    }
}
