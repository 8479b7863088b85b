//! The entries that say what is measured, and what that is held against.

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};
use serde::Deserialize;

use crate::model::choice;

choice! {
    /// What a probe reads. `water/measure.wgsl` numbers the kinds in this order.
    pub enum ProbeKind { Height = "height", Pressure = "pressure", Velocity = "velocity" }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub name: String,
    pub kind: ProbeKind,
    /// The probe's position in metres. A height probe ignores y.
    pub position: [f64; 3],
}

impl Probe {
    /// The probe's position in the precision of the particles.
    pub fn point(&self) -> Vec3 {
        DVec3::from_array(self.position).as_vec3()
    }

    /// The names of the probe's series: its own, or for a velocity one for each axis.
    pub fn series_names(&self) -> Vec<String> {
        match self.kind {
            ProbeKind::Height | ProbeKind::Pressure => vec![self.name.clone()],
            ProbeKind::Velocity => ["vx", "vy", "vz"].map(|axis| format!("{}_{axis}", self.name)).into(),
        }
    }
}

/// An experiment's points, which are plotted over one series.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Measured {
    /// The name of the series.
    pub series: String,
    /// The name in the plot's legend.
    pub label: String,
    /// Each point is a time and a value.
    pub points: Vec<[f64; 2]>,
}

impl Measured {
    pub(super) fn check(&self) -> Result<()> {
        let is_finite = self.points.as_flattened().iter().all(|number| number.is_finite());
        let ends_after_start = self.points.last().is_some_and(|[time, _]| *time > 0.0);
        ensure!(
            is_finite && ends_after_start && self.points.is_sorted_by_key(|[time, _]| *time),
            "the measured points must be pairs of a time and a value, in order of time"
        );
        Ok(())
    }
}
