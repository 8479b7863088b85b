//! The equation of state: pressure, sound speed, temperature and phase, from density and internal energy.
//! `planets/material.wgsl` does the same on the GPU.
//!
//! Pressure follows Tillotson (1962) without tension; an ideal gas is the case in which only his `a` is left.
//! Heat is what remains of the energy after the work of compressing the cold material.

use bytemuck::{Pod, Zeroable};
use libm::expf;

use super::units::Units;

/// A body has a core, a mantle and a shell.
pub const LAYER_COUNT: usize = 3;
/// The cold curve is tabulated at this many equal steps in volume, from the rest volume down.
pub const COLD_CURVE_SIZE: usize = 64;
/// Latent heat is taken up within this fraction of the melting or boiling point, on either side.
const TRANSITION_HALF_WIDTH: f32 = 0.02;
/// The speed of sound is a finite difference over a compression by this fraction.
pub const SOUND_SPEED_COMPRESSION: f32 = 0.01;

pub const PHASES: [&str; 3] = ["Solid", "Molten", "Vapour"];

/// A material in SI units. Tillotson's constants and the heat capacities are those of the SWIFT code.
pub struct Substance {
    pub name: &'static str,
    rest_density: f64,
    /// Tillotson's a and b.
    thermal_coefficients: [f32; 2],
    /// Tillotson's A and B.
    moduli: [f64; 2],
    /// Tillotson's alpha and beta.
    decay_rates: [f32; 2],
    /// Tillotson's reference energy, and the energies of incipient and of complete vaporisation.
    energies: [f64; 3],
    heat_capacity: f64,
    conductivity: f64,
    /// The melting point, and the latent heat of melting.
    melting: [f64; 2],
    /// The boiling point, and the latent heat of boiling.
    boiling: [f64; 2],
    /// The temperature at the rest density and zero internal energy.
    rest_temperature: f32,
}

pub const IRON: Substance = Substance {
    name: "Iron",
    rest_density: 7800.0,
    thermal_coefficients: [0.5, 1.5],
    moduli: [1.28e11, 1.05e11],
    decay_rates: [5.0, 5.0],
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
    thermal_coefficients: [0.5, 1.3],
    moduli: [1.8e10, 1.8e10],
    decay_rates: [5.0, 5.0],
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
    thermal_coefficients: [0.7, 0.15],
    moduli: [2.18e9, 1.325e10],
    decay_rates: [10.0, 5.0],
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
    thermal_coefficients: [0.3, 0.1],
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
pub struct PhaseTransition {
    pub start: f32,
    pub width: f32,
    pub latent_heat: f32,
    pub padding: f32,
}

/// A material in the solver's units, except that temperatures are in kelvin and the resistivity is in m K / W.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Material {
    pub melting: PhaseTransition,
    pub boiling: PhaseTransition,
    /// Tillotson's a and b.
    pub thermal_coefficients: [f32; 2],
    /// Tillotson's A and B.
    pub moduli: [f32; 2],
    /// Tillotson's alpha and beta.
    pub decay_rates: [f32; 2],
    /// The energies of incipient and of complete vaporisation.
    pub vaporisation_energies: [f32; 2],
    pub rest_density: f32,
    pub reference_energy: f32,
    pub heat_capacity: f32,
    pub resistivity: f32,
}

/// The internal energy at zero temperature, for equal steps in volume from the rest volume down.
pub type ColdCurve = [f32; COLD_CURVE_SIZE];

pub struct ThermalState {
    pub temperature: f32,
    /// An index into [`PHASES`].
    pub phase: u32,
}

impl PhaseTransition {
    fn new([temperature, latent_heat]: [f64; 2], units: Units) -> Self {
        let temperature = temperature as f32;
        Self {
            start: (1.0 - TRANSITION_HALF_WIDTH) * temperature,
            width: 2.0 * TRANSITION_HALF_WIDTH * temperature,
            latent_heat: (latent_heat / units.specific_energy()) as f32,
            padding: 0.0,
        }
    }

    /// The fraction of the matter that has changed phase at `temperature`.
    fn fraction_at(&self, temperature: f32) -> f32 {
        ((temperature - self.start) / self.width).clamp(0.0, 1.0)
    }

    /// The fraction of the matter that has changed phase once it holds `heat`, if the change takes `latent_heat`.
    fn fraction_for_heat(&self, heat: f32, latent_heat: f32, heat_capacity: f32) -> f32 {
        ((heat - heat_capacity * self.start) / (heat_capacity * self.width + latent_heat)).clamp(0.0, 1.0)
    }
}

impl Substance {
    /// Converts the substance to the solver's units, and tabulates its cold curve.
    pub fn material(&self) -> (Material, ColdCurve) {
        let units = Units::earth();
        let specific = |energy: f64| (energy / units.specific_energy()) as f32;
        let [reference_energy, incipient, complete] = self.energies.map(specific);
        let material = Material {
            melting: PhaseTransition::new(self.melting, units),
            boiling: PhaseTransition::new(self.boiling, units),
            thermal_coefficients: self.thermal_coefficients,
            moduli: self.moduli.map(|modulus| (modulus / units.pressure()) as f32),
            decay_rates: self.decay_rates,
            vaporisation_energies: [incipient, complete],
            rest_density: (self.rest_density / units.density()) as f32,
            reference_energy,
            heat_capacity: specific(self.heat_capacity),
            resistivity: self.conductivity.recip() as f32,
        };
        let rest_heat = material.heat_at(material.rest_density, self.rest_temperature);
        (material, material.compression_work().map(|work| work - rest_heat))
    }
}

impl Material {
    /// An ideal gas of unit heat capacity, so that its temperature equals its internal energy.
    pub fn ideal_gas(adiabatic_index: f32) -> (Self, ColdCurve) {
        let none = PhaseTransition { width: 1.0, ..PhaseTransition::zeroed() };
        let gas = Self {
            melting: none,
            boiling: none,
            thermal_coefficients: [adiabatic_index - 1.0, 0.0],
            vaporisation_energies: [0.0, 1.0],
            rest_density: 1.0,
            reference_energy: 1.0,
            heat_capacity: 1.0,
            resistivity: 1.0,
            ..Self::zeroed()
        };
        (gas, [0.0; COLD_CURVE_SIZE])
    }

    /// Integrates `du = -P dV` from rest, by the midpoint rule.
    fn compression_work(&self) -> ColdCurve {
        const SUBSTEPS: usize = 16;
        let volume_step = 1.0 / (self.rest_density * (COLD_CURVE_SIZE * SUBSTEPS) as f32);
        let density = |step: f32| 1.0 / (1.0 / self.rest_density - step * volume_step);

        let mut curve = [0.0; COLD_CURVE_SIZE];
        let mut work = 0.0;
        for step in 0..(COLD_CURVE_SIZE - 1) * SUBSTEPS {
            let half_way = work + 0.5 * volume_step * self.pressure(density(step as f32), work);
            work += volume_step * self.pressure(density(step as f32 + 0.5), half_way);
            curve[step / SUBSTEPS + 1] = work;
        }
        curve
    }

    /// Tillotson's pressure, or zero where that would be a tension.
    pub fn pressure(&self, density: f32, energy: f32) -> f32 {
        let [a, b] = self.thermal_coefficients;
        let [linear, quadratic] = self.moduli;
        let compression = density / self.rest_density;
        let strain = compression - 1.0;
        let damped = b / (energy.max(0.0) / (self.reference_energy * compression * compression) + 1.0);
        let mut pressure = (a + damped) * density * energy + linear * strain + quadratic * strain.max(0.0).powi(2);

        // Hot, expanded matter blends into vapour.
        let [incipient, complete] = self.vaporisation_energies;
        if strain < 0.0 && energy > incipient {
            let [alpha, beta] = self.decay_rates;
            let expansion = 1.0 / compression - 1.0;
            let cohesion = damped * density * energy + linear * strain * expf(-beta * expansion);
            let vapour_pressure = a * density * energy + cohesion * expf(-alpha * expansion * expansion);
            pressure += (vapour_pressure - pressure) * ((energy - incipient) / (complete - incipient)).min(1.0);
        }
        pressure.max(0.0)
    }

    /// The speed of sound, from a small adiabatic compression. It is never below the bulk sound speed at rest.
    pub fn sound_speed(&self, density: f32, energy: f32, pressure: f32) -> f32 {
        let compressed_density = density * (1.0 + SOUND_SPEED_COMPRESSION);
        let compressed_energy = energy + SOUND_SPEED_COMPRESSION * pressure / density;
        let pressure_rise = self.pressure(compressed_density, compressed_energy) - pressure;
        (pressure_rise / (SOUND_SPEED_COMPRESSION * density)).max(self.moduli[0] / self.rest_density).sqrt()
    }

    /// The latent heat of boiling at `density`. Only matter that has room to expand can boil.
    fn boiling_heat(&self, density: f32) -> f32 {
        self.boiling.latent_heat * (1.0 - density / self.rest_density).max(0.0)
    }

    /// The sensible and latent heat per unit mass.
    fn heat_at(&self, density: f32, temperature: f32) -> f32 {
        self.heat_capacity * temperature
            + self.melting.latent_heat * self.melting.fraction_at(temperature)
            + self.boiling_heat(density) * self.boiling.fraction_at(temperature)
    }

    /// Interpolates the cold curve at `density`.
    fn cold_energy(&self, cold_curve: &ColdCurve, density: f32) -> f32 {
        let position = (1.0 - self.rest_density / density).max(0.0) * COLD_CURVE_SIZE as f32;
        let below = (position as usize).min(COLD_CURVE_SIZE - 2);
        cold_curve[below] + (cold_curve[below + 1] - cold_curve[below]) * (position - below as f32)
    }

    pub fn energy_at(&self, cold_curve: &ColdCurve, density: f32, temperature: f32) -> f32 {
        self.cold_energy(cold_curve, density) + self.heat_at(density, temperature)
    }

    /// The temperature and the phase at an internal energy: the inverse of [`Self::energy_at`].
    pub fn thermal_state(&self, cold_curve: &ColdCurve, density: f32, energy: f32) -> ThermalState {
        let heat = (energy - self.cold_energy(cold_curve, density)).max(0.0);
        let melting_heat = self.melting.latent_heat;
        let boiling_heat = self.boiling_heat(density);
        let melted = self.melting.fraction_for_heat(heat, melting_heat, self.heat_capacity);
        let boiled = self.boiling.fraction_for_heat(heat - melting_heat, boiling_heat, self.heat_capacity);
        ThermalState {
            temperature: (heat - melted * melting_heat - boiled * boiling_heat) / self.heat_capacity,
            phase: u32::from(melted > 0.5) + u32::from(boiled > 0.5 && boiling_heat > 0.0),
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
        let (iron, _) = IRON.material();
        let units = Units::earth();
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
        let (water, cold_curve) = WATER.material();
        let energy = |temperature| water.energy_at(&cold_curve, water.rest_density, temperature);
        assert_close(energy(283.0) - energy(263.0), (20.0 * 4186.0 + 3.34e5) / Units::earth().specific_energy());
        let cases =
            [(1.0, 200.0, 0), (1.0, 272.0, 0), (1.0, 275.0, 1), (2.0, 900.0, 1), (0.1, 370.0, 1), (0.1, 900.0, 2)];
        for (compression, temperature, phase) in cases {
            let density = compression * water.rest_density;
            let found = water.thermal_state(&cold_curve, density, water.energy_at(&cold_curve, density, temperature));
            assert!((found.temperature - temperature).abs() < 0.01 && found.phase == phase, "{temperature} K");
        }
    }
}
