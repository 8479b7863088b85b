//! Water's series: front, energy, compression and probes. `water/measure.wgsl` and `water/sample.wgsl` are the twins.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec3Swizzles, Vec4Swizzles};

use super::constants::{Constants, REST_DENSITY};
use super::gauge::{self, DepthGauge};
use super::motion::Forcing;
use super::sensor::{PROBE_UNIT, PressureSensor};
use super::state::Particle;

/// The front is found in a histogram of this many bins along the tank.
pub const FRONT_BINS: usize = 4096;
pub const MOST_PROBES: usize = 8;
/// The series of the probes follow so many others.
pub const FIRST_PROBE: usize = 3;

/// What turns a probe's sums into its reading.
pub enum Instrument {
    Height(DepthGauge),
    Pressure(PressureSensor),
}

/// Sums over the particles at one step.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Sums {
    /// For a height probe, its particles' weights. For a pressure probe, their weights and their weighted compressions.
    pub probes: [IVec2; MOST_PROBES],
    /// The sum of the particles' energies per unit mass.
    pub specific_energy: f32,
    pub front_bin: u32,
    pub largest_compression: f32,
    pub padding: u32,
}

impl Sums {
    pub fn of(particles: &[Particle], constants: &Constants, forcing: &Forcing) -> Self {
        let (mut sums, mut histogram, mut energy) = (Self::default(), vec![0; FRONT_BINS], 0.0);
        let bins_per_length = FRONT_BINS as f32 / constants.tank.x;
        let reach = constants.inverse_support.recip();
        for &Particle { position, compression, velocity, .. } in particles {
            let elastic = (constants.sound_speed * compression).powi(2);
            energy += f64::from(0.5 * (velocity.length_squared() + elastic) - constants.gravity.dot(position));
            if compression > sums.largest_compression {
                sums.largest_compression = compression;
            }
            if position.y < constants.floor_layer {
                histogram[((position.x * bins_per_length) as usize).min(FRONT_BINS - 1)] += 1;
            }
            for (probe, sum) in constants.probes[..constants.probe_count as usize].iter().zip(&mut sums.probes) {
                let offset = probe.xyz() - position;
                if offset.xz().length_squared() < reach * reach {
                    let weighted = glam::vec2(1.0, compression + forcing.lapse.dot(offset)) * constants.weight(offset);
                    let in_gauge = IVec2::X * gauge::weight(offset.xz(), reach);
                    *sum = sum.wrapping_add(if probe.w == 0.0 { in_gauge } else { (weighted * PROBE_UNIT).as_ivec2() });
                }
            }
        }
        // Counting back to a rank ignores the spray that runs ahead of the front.
        let mut beyond = 0;
        let front_bin = histogram.iter().rposition(|count| {
            beyond += count;
            beyond >= constants.front_rank
        });
        Self { specific_energy: energy as f32, front_bin: front_bin.unwrap_or(0) as u32, ..sums }
    }

    /// The row of the series. `instruments` has one for each probe.
    pub fn row(&self, time: f64, constants: &Constants, instruments: &[Instrument]) -> Vec<f64> {
        let volume = f64::from(constants.spacing).powi(3);
        let front = (f64::from(self.front_bin) + 0.5) / FRONT_BINS as f64 * f64::from(constants.tank.x);
        let energy = f64::from(self.specific_energy * REST_DENSITY) * volume;
        let readings = instruments.iter().zip(self.probes).map(|(instrument, sums)| match instrument {
            Instrument::Height(gauge) => gauge.depth(sums.x),
            Instrument::Pressure(sensor) => sensor.pressure(sums, constants),
        });
        [time, front, energy, self.largest_compression.into()].into_iter().chain(readings).collect()
    }
}
