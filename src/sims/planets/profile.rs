//! The structure of a spherical body at rest: the radius and the density at each share of its mass, from the centre.

use std::f32::consts::PI;

use super::material::{ColdCurve, LAYERS, Material};
use crate::numerics::roots::bisect;

/// A profile has so many shells of equal mass.
const SHELLS: usize = 1000;
const BISECTIONS: usize = 24;

#[derive(Clone)]
pub struct Profile {
    /// Of each shell's inner side, and then of the surface.
    cubed_radii: Vec<f32>,
    pub mass: f32,
}

/// A planet's layers and temperatures.
#[derive(Clone, Copy)]
pub struct Recipe {
    /// The share of the mass below the top of each layer.
    pub tops: [f32; LAYERS],
    pub core_temperature: f32,
    pub shell_temperature: f32,
}

impl Recipe {
    pub fn layer_at(&self, share: f32) -> usize {
        self.tops[..LAYERS - 1].iter().filter(|top| share >= **top).count()
    }

    /// It falls evenly with mass to a quarter at the top of the mantle.
    pub fn temperature_at(&self, share: f32) -> f32 {
        let mantle_top = self.tops[1];
        if share < mantle_top {
            self.core_temperature * (1.0 - 0.75 * share / mantle_top)
        } else {
            self.shell_temperature
        }
    }
}

/// The least value in `range` that is too high.
fn least(range: [f32; 2], is_too_high: impl Fn(f32) -> bool) -> f32 {
    bisect(range, BISECTIONS, f32::midpoint, is_too_high)[1]
}

impl Profile {
    fn of_unit_mass(radius_at: impl Fn(f32) -> f32) -> Self {
        Self {
            cubed_radii: (0..=SHELLS).map(|shell| radius_at(shell as f32 / SHELLS as f32).powi(3)).collect(),
            mass: 1.0,
        }
    }

    /// Lane and Emden's solution for n = 1, of unit radius.
    pub fn polytrope() -> Self {
        let enclosed = |radius: f32| (libm::sinf(PI * radius) - PI * radius * libm::cosf(PI * radius)) / PI;
        Self::of_unit_mass(|share| if share > 0.0 { least([0.0, 1.0], |radius| enclosed(radius) > share) } else { 0.0 })
    }

    /// Evrard's cloud, whose density is `1 / (2 pi r)`.
    pub fn evrard() -> Self {
        Self::of_unit_mass(f32::sqrt)
    }

    /// Solves `dP = -m dm / (4 pi r⁴)` outwards, for the central pressure at which none is left at the surface.
    pub fn hydrostatic(mass: f32, recipe: &Recipe, layers: &[(Material, ColdCurve); LAYERS]) -> Self {
        const MOST_PRESSURE: f32 = 20.0;
        const COMPRESSIONS: [f32; 2] = [0.7, 12.0];
        let shell_mass = mass / SHELLS as f32;
        let outwards = |mut pressure: f32| {
            let mut cubed_radii = vec![0.0];
            for shell in 0..SHELLS {
                let (share, inner) = ((shell as f32 + 0.5) / SHELLS as f32, cubed_radii[shell]);
                let ((material, cold), temperature) = (&layers[recipe.layer_at(share)], recipe.temperature_at(share));
                let density = least(COMPRESSIONS.map(|times| times * material.rest_density), |density| {
                    material.pressure(density, material.energy_at(cold, density, temperature)) > pressure.max(0.0)
                });
                let outer = inner + shell_mass / (4.0 / 3.0 * PI * density);
                pressure -= share * mass * shell_mass / (4.0 * PI * libm::cbrtf(inner.midpoint(outer)).powi(4));
                cubed_radii.push(outer);
            }
            (cubed_radii, pressure)
        };
        let central_root = least([0.0, MOST_PRESSURE.sqrt()], |root| outwards(root * root).1 > 0.0);
        Self { cubed_radii: outwards(central_root * central_root).0, mass }
    }

    pub fn radius_at(&self, share: f32) -> f32 {
        let place = share.min(1.0) * SHELLS as f32;
        let shell = (place as usize).min(SHELLS - 1);
        let [inner, outer] = [self.cubed_radii[shell], self.cubed_radii[shell + 1]];
        libm::cbrtf(inner + (outer - inner) * (place - shell as f32))
    }

    /// Each shell's radius and density.
    pub fn densities(&self) -> impl Iterator<Item = [f32; 2]> {
        let shell_mass = self.mass / SHELLS as f32;
        self.cubed_radii.array_windows().map(move |&[inner, outer]| {
            [libm::cbrtf(inner.midpoint(outer)), shell_mass / (4.0 / 3.0 * PI * (outer - inner))]
        })
    }
}
