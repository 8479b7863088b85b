//! The structure of a spherical body at rest: its radius and density against the fraction of its mass that is enclosed.

use std::f32::consts::PI;

use super::material::{ColdCurve, LAYER_COUNT, Material};
use crate::numerics::roots::bisect;

/// A profile has this many shells of equal mass.
const SHELL_COUNT: usize = 1000;
const BISECTIONS: usize = 24;

#[derive(Clone)]
pub struct Profile {
    /// The cube of each shell's inner radius, and then that of the body's radius.
    cubed_radii: Vec<f32>,
    pub mass: f32,
}

/// A planet's layers and temperatures.
#[derive(Clone, Copy)]
pub struct Interior {
    /// The fraction of the mass below the top of each layer.
    pub layer_tops: [f32; LAYER_COUNT],
    pub core_temperature: f32,
    pub shell_temperature: f32,
}

impl Interior {
    pub fn layer_at(&self, mass_fraction: f32) -> usize {
        self.layer_tops[..LAYER_COUNT - 1].iter().filter(|top| mass_fraction >= **top).count()
    }

    /// The starting temperature. It falls linearly with mass, to a quarter of the core's at the top of the mantle.
    pub fn temperature_at(&self, mass_fraction: f32) -> f32 {
        let mantle_top = self.layer_tops[1];
        if mass_fraction < mantle_top {
            self.core_temperature * (1.0 - 0.75 * mass_fraction / mantle_top)
        } else {
            self.shell_temperature
        }
    }
}

/// The smallest value in `range` that is too high, by bisection.
fn threshold(range: [f32; 2], is_too_high: impl Fn(f32) -> bool) -> f32 {
    bisect(range, BISECTIONS, f32::midpoint, is_too_high)[1]
}

impl Profile {
    /// Tabulates `radius_at`, which gives the radius that encloses a fraction of the mass.
    fn of_unit_mass(radius_at: impl Fn(f32) -> f32) -> Self {
        Self {
            cubed_radii: (0..=SHELL_COUNT).map(|shell| radius_at(shell as f32 / SHELL_COUNT as f32).powi(3)).collect(),
            mass: 1.0,
        }
    }

    /// Lane and Emden's solution for n = 1, of unit radius.
    pub fn polytrope() -> Self {
        let enclosed = |radius: f32| (libm::sinf(PI * radius) - PI * radius * libm::cosf(PI * radius)) / PI;
        Self::of_unit_mass(|mass_fraction| {
            if mass_fraction > 0.0 { threshold([0.0, 1.0], |radius| enclosed(radius) > mass_fraction) } else { 0.0 }
        })
    }

    /// Evrard's cloud, whose density is `1 / (2 pi r)`.
    pub fn evrard() -> Self {
        Self::of_unit_mass(f32::sqrt)
    }

    /// Solves `dP = -m dm / (4 pi r⁴)` outwards, for the central pressure at which none is left at the surface.
    pub fn hydrostatic(mass: f32, interior: &Interior, layers: &[(Material, ColdCurve); LAYER_COUNT]) -> Self {
        const MAX_CENTRAL_PRESSURE: f32 = 20.0;
        const COMPRESSION_RANGE: [f32; 2] = [0.7, 12.0];
        let shell_mass = mass / SHELL_COUNT as f32;
        // Returns the cubed radii, and the pressure that is left at the surface.
        let integrate_outwards = |mut pressure: f32| {
            let mut cubed_radii = vec![0.0];
            for shell in 0..SHELL_COUNT {
                let mass_fraction = (shell as f32 + 0.5) / SHELL_COUNT as f32;
                let (material, cold_curve) = &layers[interior.layer_at(mass_fraction)];
                let temperature = interior.temperature_at(mass_fraction);
                let density =
                    threshold(COMPRESSION_RANGE.map(|compression| compression * material.rest_density), |density| {
                        material.pressure(density, material.energy_at(cold_curve, density, temperature))
                            > pressure.max(0.0)
                    });

                let inner = cubed_radii[shell];
                let outer = inner + shell_mass / (4.0 / 3.0 * PI * density);
                pressure -= mass_fraction * mass * shell_mass / (4.0 * PI * libm::cbrtf(inner.midpoint(outer)).powi(4));
                cubed_radii.push(outer);
            }
            (cubed_radii, pressure)
        };

        // The search is over the square root of the central pressure.
        let central_root =
            threshold([0.0, MAX_CENTRAL_PRESSURE.sqrt()], |root| integrate_outwards(root * root).1 > 0.0);
        Self { cubed_radii: integrate_outwards(central_root * central_root).0, mass }
    }

    /// The radius that encloses `mass_fraction` of the mass.
    pub fn radius_at(&self, mass_fraction: f32) -> f32 {
        let position = mass_fraction.min(1.0) * SHELL_COUNT as f32;
        let shell = (position as usize).min(SHELL_COUNT - 1);
        let inner = self.cubed_radii[shell];
        let outer = self.cubed_radii[shell + 1];
        libm::cbrtf(inner + (outer - inner) * (position - shell as f32))
    }

    /// Each shell's radius and density.
    pub fn densities(&self) -> impl Iterator<Item = [f32; 2]> {
        let shell_mass = self.mass / SHELL_COUNT as f32;
        self.cubed_radii.array_windows().map(move |&[inner, outer]| {
            [libm::cbrtf(inner.midpoint(outer)), shell_mass / (4.0 / 3.0 * PI * (outer - inner))]
        })
    }
}
