//! What matter does at a density and an internal energy. `planets/material.wgsl` is the twin.
//!
//! Pressure follows Tillotson (1962) without tension; an ideal gas is the case in which only `a` is left.
//! Heat is what remains of the energy after the work of compressing the cold material.

use bytemuck::{Pod, Zeroable};
use libm::expf;

use super::units::Units;

/// A scene has a core, a mantle and a shell.
pub const LAYERS: usize = 3;
/// The cold curve is tabulated at so many equal steps in volume, from the rest volume down.
pub const COLD_ENTRIES: usize = 64;
/// Latent heat is taken up within this share of the melting or boiling point, either side.
const TRANSITION: f32 = 0.02;
/// The speed of sound is found by a compression of this share.
pub const NUDGE: f32 = 0.01;

pub const PHASES: [&str; 3] = ["Solid", "Molten", "Vapour"];

/// A material in SI units. Tillotson's constants and the heat capacities are those of the SWIFT code.
pub struct Substance {
    pub name: &'static str,
    rest_density: f64,
    /// Tillotson's a and b, A and B, and alpha and beta.
    thermal: [f32; 2],
    moduli: [f64; 2],
    decays: [f32; 2],
    /// His reference energy, and those of incipient and complete vaporisation.
    energies: [f64; 3],
    heat_capacity: f64,
    conductivity: f64,
    /// The temperature and the latent heat of each.
    melting: [f64; 2],
    boiling: [f64; 2],
    /// At the rest density and zero energy.
    rest_temperature: f32,
}

pub const IRON: Substance = Substance {
    name: "Iron",
    rest_density: 7800.0,
    thermal: [0.5, 1.5],
    moduli: [1.28e11, 1.05e11],
    decays: [5.0, 5.0],
    energies: [9.5e6, 2.4e6, 8.67e6],
    heat_capacity: 449.0,
    conductivity: 40.0,
    melting: [1811.0, 2.47e5],
    boiling: [3134.0, 6.1e6],
    rest_temperature: 293.0,
};
pub const GRANITE: Substance = Substance {
    name: "Granite",
    rest_density: 2680.0,
    thermal: [0.5, 1.3],
    moduli: [1.8e10, 1.8e10],
    decays: [5.0, 5.0],
    energies: [1.6e7, 3.5e6, 1.8e7],
    heat_capacity: 790.0,
    conductivity: 3.0,
    melting: [1500.0, 3e5],
    boiling: [3200.0, 1.2e7],
    rest_temperature: 293.0,
};
pub const WATER: Substance = Substance {
    name: "Water",
    rest_density: 998.0,
    thermal: [0.7, 0.15],
    moduli: [2.18e9, 1.325e10],
    decays: [10.0, 5.0],
    energies: [7e6, 4.19e5, 2.69e6],
    heat_capacity: 4186.0,
    conductivity: 0.6,
    melting: [273.15, 3.34e5],
    boiling: [373.15, 2.26e6],
    rest_temperature: 293.0,
};
pub const ICE: Substance = Substance {
    name: "Ice",
    rest_density: 1293.0,
    thermal: [0.3, 0.1],
    moduli: [1.07e10, 6.5e10],
    energies: [1e7, 7.73e5, 3.04e6],
    heat_capacity: 2093.0,
    conductivity: 2.2,
    rest_temperature: 200.0,
    ..WATER
};

/// A change of phase: the temperatures between which it happens, and its latent heat.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Transition {
    pub start: f32,
    pub width: f32,
    pub latent_heat: f32,
    pub padding: f32,
}

/// In the solver's units, but for temperatures in kelvin and the resistivity in m K / W.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Material {
    pub melting: Transition,
    pub boiling: Transition,
    pub thermal: [f32; 2],
    pub moduli: [f32; 2],
    pub decays: [f32; 2],
    /// The energies of incipient and of complete vaporisation.
    pub vaporising: [f32; 2],
    pub rest_density: f32,
    pub reference_energy: f32,
    pub heat_capacity: f32,
    pub resistivity: f32,
}

/// The energy that holds no heat, against compression.
pub type ColdCurve = [f32; COLD_ENTRIES];

pub struct Warmth {
    pub temperature: f32,
    /// An index into [`PHASES`].
    pub phase: u32,
}

impl Transition {
    fn new([temperature, latent_heat]: [f64; 2], units: Units) -> Self {
        let (temperature, latent_heat) = (temperature as f32, (latent_heat / units.specific_energy()) as f32);
        Self {
            start: (1.0 - TRANSITION) * temperature,
            width: 2.0 * TRANSITION * temperature,
            latent_heat,
            padding: 0.0,
        }
    }

    fn done_at(&self, temperature: f32) -> f32 {
        ((temperature - self.start) / self.width).clamp(0.0, 1.0)
    }

    /// The share of it that `heat` has brought about, if `latent_heat` is needed.
    fn done_by(&self, heat: f32, latent_heat: f32, capacity: f32) -> f32 {
        ((heat - capacity * self.start) / (capacity * self.width + latent_heat)).clamp(0.0, 1.0)
    }
}

impl Substance {
    pub fn material(&self) -> (Material, ColdCurve) {
        let units = Units::earth();
        let specific = |energy: f64| (energy / units.specific_energy()) as f32;
        let [reference_energy, incipient, complete] = self.energies.map(specific);
        let material = Material {
            melting: Transition::new(self.melting, units),
            boiling: Transition::new(self.boiling, units),
            thermal: self.thermal,
            moduli: self.moduli.map(|modulus| (modulus / units.pressure()) as f32),
            decays: self.decays,
            vaporising: [incipient, complete],
            rest_density: (self.rest_density / units.density()) as f32,
            reference_energy,
            heat_capacity: specific(self.heat_capacity),
            resistivity: self.conductivity.recip() as f32,
        };
        let rest_heat = material.heat_at(material.rest_density, self.rest_temperature);
        (material, material.work_of_compressing().map(|work| work - rest_heat))
    }
}

impl Material {
    /// Its temperature is its internal energy.
    pub fn ideal_gas(adiabatic_index: f32) -> (Self, ColdCurve) {
        let none = Transition { width: 1.0, ..Transition::zeroed() };
        let gas = Self {
            melting: none,
            boiling: none,
            thermal: [adiabatic_index - 1.0, 0.0],
            vaporising: [0.0, 1.0],
            rest_density: 1.0,
            reference_energy: 1.0,
            heat_capacity: 1.0,
            resistivity: 1.0,
            ..Self::zeroed()
        };
        (gas, [0.0; COLD_ENTRIES])
    }

    /// Integrates `du = -P dV` from rest, by the midpoint rule.
    fn work_of_compressing(&self) -> ColdCurve {
        const SUBSTEPS: usize = 16;
        let shrinkage = 1.0 / (self.rest_density * (COLD_ENTRIES * SUBSTEPS) as f32);
        let density = |step: f32| 1.0 / (1.0 / self.rest_density - step * shrinkage);
        let (mut curve, mut work) = ([0.0; COLD_ENTRIES], 0.0);
        for step in 0..(COLD_ENTRIES - 1) * SUBSTEPS {
            let half_way = work + 0.5 * shrinkage * self.pressure(density(step as f32), work);
            work += shrinkage * self.pressure(density(step as f32 + 0.5), half_way);
            curve[step / SUBSTEPS + 1] = work;
        }
        curve
    }

    pub fn pressure(&self, density: f32, energy: f32) -> f32 {
        let ([a, b], [linear, quadratic]) = (self.thermal, self.moduli);
        let compression = density / self.rest_density;
        let strain = compression - 1.0;
        let damped = b / (energy.max(0.0) / (self.reference_energy * compression * compression) + 1.0);
        let mut pressure = (a + damped) * density * energy + linear * strain + quadratic * strain.max(0.0).powi(2);
        let [incipient, complete] = self.vaporising;
        if strain < 0.0 && energy > incipient {
            let ([alpha, beta], expansion) = (self.decays, 1.0 / compression - 1.0);
            let cohesion = damped * density * energy + linear * strain * expf(-beta * expansion);
            let of_vapour = a * density * energy + cohesion * expf(-alpha * expansion * expansion);
            pressure += (of_vapour - pressure) * ((energy - incipient) / (complete - incipient)).min(1.0);
        }
        pressure.max(0.0)
    }

    /// From a small adiabatic compression, and never below that at rest.
    pub fn sound_speed(&self, density: f32, energy: f32, pressure: f32) -> f32 {
        let nudged = self.pressure(density * (1.0 + NUDGE), energy + NUDGE * pressure / density);
        ((nudged - pressure) / (NUDGE * density)).max(self.moduli[0] / self.rest_density).sqrt()
    }

    /// Only matter that has room to expand can boil.
    fn heat_of_boiling(&self, density: f32) -> f32 {
        self.boiling.latent_heat * (1.0 - density / self.rest_density).max(0.0)
    }

    fn heat_at(&self, density: f32, temperature: f32) -> f32 {
        self.heat_capacity * temperature
            + self.melting.latent_heat * self.melting.done_at(temperature)
            + self.heat_of_boiling(density) * self.boiling.done_at(temperature)
    }

    fn cold_energy(&self, cold: &ColdCurve, density: f32) -> f32 {
        let place = (1.0 - self.rest_density / density).max(0.0) * COLD_ENTRIES as f32;
        let below = (place as usize).min(COLD_ENTRIES - 2);
        cold[below] + (cold[below + 1] - cold[below]) * (place - below as f32)
    }

    pub fn energy_at(&self, cold: &ColdCurve, density: f32, temperature: f32) -> f32 {
        self.cold_energy(cold, density) + self.heat_at(density, temperature)
    }

    /// The inverse of [`Self::energy_at`].
    pub fn warmth(&self, cold: &ColdCurve, density: f32, energy: f32) -> Warmth {
        let heat = (energy - self.cold_energy(cold, density)).max(0.0);
        let (to_melt, to_boil) = (self.melting.latent_heat, self.heat_of_boiling(density));
        let melted = self.melting.done_by(heat, to_melt, self.heat_capacity);
        let boiled = self.boiling.done_by(heat - to_melt, to_boil, self.heat_capacity);
        Warmth {
            temperature: (heat - melted * to_melt - boiled * to_boil) / self.heat_capacity,
            phase: u32::from(melted > 0.5) + u32::from(boiled > 0.5 && to_boil > 0.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: f32, expected: f64) {
        assert!((f64::from(found) / expected - 1.0).abs() < 6e-3, "{found} is not {expected}");
    }

    #[test]
    fn an_ideal_gas_has_its_pressure_and_speed_of_sound() {
        let (gas, _) = Material::ideal_gas(5.0 / 3.0);
        for density in [0.001, 0.7, 300.0] {
            let pressure = gas.pressure(density, 0.9);
            assert_close(pressure, 0.6 * f64::from(density));
            assert_close(gas.sound_speed(density, 0.9, pressure), 1.0);
        }
    }

    #[test]
    fn iron_follows_tillotsons_formula_and_has_no_tension() {
        let ((iron, _), units) = (IRON.material(), Units::earth());
        let pressure = |density: f64, energy: f64| {
            iron.pressure((density / units.density()) as f32, (energy / units.specific_energy()) as f32)
        };
        // (0.5 + 1.5 / (1 + 4 / (9.5 * 1.5²))) * 11700 * 4e6 + 1.28e11 / 2 + 1.05e11 / 4.
        assert_close(pressure(11_700.0, 4e6), 1.7278e11 / units.pressure());
        // Thin vapour is an ideal gas.
        assert_close(pressure(10.0, 2e7), 0.5 * 10.0 * 2e7 / units.pressure());
        assert_eq!(pressure(7000.0, 1e5), 0.0);
    }

    #[test]
    fn ice_melts_with_its_latent_heat_and_temperature_inverts_energy() {
        let (water, cold) = WATER.material();
        let energy = |temperature| water.energy_at(&cold, water.rest_density, temperature);
        assert_close(energy(283.0) - energy(263.0), (20.0 * 4186.0 + 3.34e5) / Units::earth().specific_energy());
        let cases =
            [(1.0, 200.0, 0), (1.0, 272.0, 0), (1.0, 275.0, 1), (2.0, 900.0, 1), (0.1, 370.0, 1), (0.1, 900.0, 2)];
        for (compression, temperature, phase) in cases {
            let density = compression * water.rest_density;
            let found = water.warmth(&cold, density, water.energy_at(&cold, density, temperature));
            assert!((found.temperature - temperature).abs() < 0.01 && found.phase == phase, "{temperature} K");
        }
    }
}
