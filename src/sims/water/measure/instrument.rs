//! The instrument that stands at each of a layout's probes.

use glam::{DVec3, IVec2, Vec3Swizzles};

use super::depth_gauge::DepthGauge;
use super::pressure_sensor::PressureSensor;
use crate::sims::water::constants::Constants;
use crate::sims::water::lattice::Lattice;
use crate::sims::water::layout::{Probe, ProbeKind};
use crate::sims::water::obstacles::Obstacles;

/// Turns a probe's sums over the particles into its reading.
pub enum Instrument {
    Height(DepthGauge),
    Pressure(PressureSensor),
}

impl Instrument {
    pub fn new(probe: &Probe, lattice: &Lattice, obstacles: &Obstacles, constants: &Constants) -> Self {
        match probe.kind {
            ProbeKind::Height => Self::Height(DepthGauge::new(probe.point().xz(), lattice, obstacles)),
            ProbeKind::Pressure => Self::Pressure(PressureSensor::new(probe.point(), lattice, obstacles, constants)),
        }
    }

    /// The depth in metres or the pressure in pascals, from the probe's `sums`.
    pub fn reading(&self, sums: IVec2, constants: &Constants) -> f64 {
        match self {
            Self::Height(gauge) => gauge.depth(sums.x),
            Self::Pressure(sensor) => sensor.pressure(sums, constants),
        }
    }
}

/// A warning for each probe that lies more than a spacing outside the tank.
pub fn warnings_for_probes_outside(probes: &[Probe], lattice: &Lattice) -> Vec<String> {
    let mut warnings = Vec::new();
    for Probe { name, kind, position } in probes {
        let mut site = DVec3::from_array(*position) / lattice.spacing;
        if *kind == ProbeKind::Height {
            site.y = 0.0;
        }
        let is_inside = site.cmpge(DVec3::NEG_ONE).all() && site.cmple(lattice.tank_sites + 1.0).all();
        if !is_inside {
            warnings.push(format!("the probe {name} lies outside the tank, so it reads 0"));
        }
    }
    warnings
}
