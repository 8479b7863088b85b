//! The instrument that stands at each of a layout's probes.

use glam::{DVec3, IVec4, Vec3Swizzles, Vec4Swizzles};

use super::depth_gauge::DepthGauge;
use super::point_sensor::PointSensor;
use crate::sims::water::bodies::Bodies;
use crate::sims::water::constants::Constants;
use crate::sims::water::lattice::Lattice;
use crate::sims::water::layout::{Probe, ProbeKind};

/// Turns a probe's sums over the particles into its readings.
pub enum Instrument {
    Height(DepthGauge),
    Pressure(PointSensor),
    Velocity(PointSensor),
}

impl Instrument {
    pub fn new(probe: &Probe, lattice: &Lattice, bodies: &Bodies, constants: &Constants) -> Self {
        let sensor = || PointSensor::new(probe.point(), lattice, bodies, constants);
        match probe.kind {
            ProbeKind::Height => Self::Height(DepthGauge::new(probe.point().xz(), lattice, bodies)),
            ProbeKind::Pressure => Self::Pressure(sensor()),
            ProbeKind::Velocity => Self::Velocity(sensor()),
        }
    }

    /// Appends to `row` the depth in metres, the pressure in pascals or the velocity in m/s, from the probe's `sums`.
    pub fn read(&self, sums: IVec4, constants: &Constants, row: &mut Vec<f64>) {
        match self {
            Self::Height(gauge) => row.push(gauge.depth(sums.x)),
            Self::Pressure(sensor) => row.push(sensor.pressure(sums.xy(), constants)),
            Self::Velocity(sensor) => row.extend(sensor.velocity(sums, constants).to_array()),
        }
    }
}

/// The warning for a probe that lies more than a spacing outside the tank.
pub fn warning_for_probe(Probe { name, kind, position }: &Probe, lattice: &Lattice) -> Option<String> {
    let mut site = DVec3::from_array(*position) / lattice.spacing;
    if *kind == ProbeKind::Height {
        site.y = 0.0;
    }
    let is_inside = site.cmpge(DVec3::NEG_ONE).all() && site.cmple(lattice.tank_sites + 1.0).all();
    (!is_inside).then(|| format!("the probe {name} lies outside the tank, so it reads 0"))
}
