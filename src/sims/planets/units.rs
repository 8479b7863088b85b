//! The solver works in units where G, the unit of mass and the unit of length are 1.

/// In m³ / (kg s²).
const GRAVITATIONAL_CONSTANT: f64 = 6.6743e-11;

/// The solver's units of length, mass and time, expressed in those of a scene.
#[derive(Clone, Copy, PartialEq)]
pub struct Units {
    pub length: f64,
    pub mass: f64,
    pub time: f64,
    /// Converts a length from the scene's unit to the one that is shown and exported.
    pub display_length: f64,
}

impl Units {
    /// No conversion: the gas scenes are shown in the solver's units.
    pub const NONE: Self = Self { length: 1.0, mass: 1.0, time: 1.0, display_length: 1.0 };

    /// Earth's radius and mass in SI units. Lengths are shown in kilometres.
    pub fn earth() -> Self {
        let length = 6.371e6_f64;
        let mass = 5.972e24;
        let time = (length.powi(3) / (GRAVITATIONAL_CONSTANT * mass)).sqrt();
        Self { length, mass, time, display_length: 1e-3 }
    }

    pub fn speed(self) -> f64 {
        self.length / self.time
    }

    pub fn density(self) -> f64 {
        self.mass / self.length.powi(3)
    }

    pub fn specific_energy(self) -> f64 {
        self.speed().powi(2)
    }

    pub fn pressure(self) -> f64 {
        self.density() * self.specific_energy()
    }
}
