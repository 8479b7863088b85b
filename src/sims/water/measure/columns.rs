//! The columns of water's series, and how a row of them is made.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use bytemuck::{Pod, Zeroable};
use glam::Vec4;

use super::instrument::{Instrument, warning_for_probe};
use super::sums::{FRONT_BINS, Sums};
use crate::model::shared_params::AS_STORED;
use crate::model::{Scene, SeriesInfo};
use crate::sims::water::bodies::{Bodies, BodyState};
use crate::sims::water::constants::Constants;
use crate::sims::water::lattice::Lattice;
use crate::sims::water::layout::Layout;

/// The index of the surge front among the series. A row has the time first, so its columns are one further on.
pub const FRONT_SERIES: usize = 0;
/// The index of the total energy among the series.
pub const ENERGY_SERIES: usize = 1;
/// The index of the largest compression among the series.
pub const COMPRESSION_SERIES: usize = 2;
/// The index of the first probe among the series. The other probes follow in the layout's order.
pub const FIRST_PROBE_SERIES: usize = 3;
/// The name of the series of the water's volume.
pub const VOLUME: &str = "volume";

/// What the series report of a body. Only the first three members of each vector count.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BodyReading {
    force: Vec4,
    torque: Vec4,
    centre: Vec4,
}

impl BodyReading {
    pub fn of(state: &BodyState) -> Self {
        Self { force: state.force.extend(0.0), torque: state.torque, centre: state.centre.extend(0.0) }
    }
}

pub struct Columns {
    pub series: Vec<SeriesInfo>,
    /// Each probe's position, and the number of its kind.
    pub probe_points: Vec<Vec4>,
    instruments: Vec<Instrument>,
    has_volume: bool,
    /// The index of each body that has a name, and whether it moves.
    named_bodies: Vec<(usize, bool)>,
}

impl Columns {
    pub fn new(
        scene: &Scene,
        layout: &Layout,
        lattice: &Lattice,
        bodies: &Bodies,
        constants: &Constants,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut series = vec![
            SeriesInfo::new("front", "Tandem"),
            SeriesInfo::new("energy", "Total"),
            SeriesInfo::new("compression", "Largest"),
        ];
        for probe in &layout.probes {
            series.extend(probe.series_names().iter().map(|name| SeriesInfo::new(name, name)));
            warnings.extend(warning_for_probe(probe, lattice));
        }

        // A run of format 1 goes on with the columns that it had. A probe may have the name, too.
        let has_volume = !scene.params.get(AS_STORED) && series.iter().all(|series| series.name != VOLUME);
        if has_volume {
            series.push(SeriesInfo::new(VOLUME, "In the tank"));
        }

        let mut named_bodies = Vec::new();
        for (index, _, name) in bodies.named() {
            let moves = index >= bodies.first_moving;
            let suffixes =
                ["fx", "fy", "fz", "tx", "ty", "tz"].into_iter().chain(["x", "y", "z"].into_iter().filter(|_| moves));
            series.extend(suffixes.map(|suffix| format!("{name}_{suffix}")).map(|name| SeriesInfo::new(&name, &name)));
            named_bodies.push((index, moves));
        }

        let mut names = BTreeSet::new();
        if let Some(repeated) = series.iter().find(|series| !names.insert(&series.name)) {
            bail!("two series would be called {}; rename a probe or an obstacle", repeated.name);
        }
        Ok(Self {
            series,
            probe_points: layout.probes.iter().map(|probe| probe.point().extend(f32::from(probe.kind as u8))).collect(),
            instruments: layout.probes.iter().map(|probe| Instrument::new(probe, lattice, bodies, constants)).collect(),
            has_volume,
            named_bodies,
        })
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.series.iter().position(|series| series.name == name)
    }

    /// The row at `time`, from the `sums` over the water and a reading of each of the `bodies`.
    pub fn row(&self, time: f64, sums: &Sums, bodies: &[BodyReading], constants: &Constants) -> Vec<f64> {
        let particle_volume = f64::from(constants.spacing).powi(3);
        let totals = &sums.totals;
        let front = (f64::from(totals.front_bin) + 0.5) / FRONT_BINS as f64 * f64::from(constants.tank_size.x);
        let energy = f64::from(totals.specific_energy * constants.rest_density) * particle_volume;

        let mut row = Vec::with_capacity(1 + self.series.len());
        row.extend([time, front, energy, totals.max_compression.into()]);
        for (instrument, &sums) in self.instruments.iter().zip(&sums.probes) {
            instrument.read(sums, constants, &mut row);
        }
        if self.has_volume {
            row.push(f64::from(totals.particle_count) * particle_volume);
        }

        let particle_mass = f64::from(constants.rest_density) * particle_volume;
        for &(index, moves) in &self.named_bodies {
            let BodyReading { force, torque, centre } = bodies[index];
            row.extend(
                [force, torque].into_iter().flat_map(|load| (particle_mass * load.truncate().as_dvec3()).to_array()),
            );
            if moves {
                row.extend(centre.truncate().as_dvec3().to_array());
            }
        }
        row
    }
}
