//! The sums over all particles from which a row of the series is made.
//! `water/measure.wgsl` and `water/sample.wgsl` compute the same sums on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec3Swizzles, Vec4Swizzles, vec2};

use super::depth_gauge;
use super::instrument::Instrument;
use super::pressure_sensor::SENSOR_FIXED_POINT_SCALE;
use crate::sims::water::constants::{Constants, REST_DENSITY};
use crate::sims::water::layout::MAX_PROBES;
use crate::sims::water::motion::BodyForces;
use crate::sims::water::particle::Particle;

/// The surge front is found in a histogram of this many bins along the tank.
pub const FRONT_BINS: usize = 4096;

/// Sums over the particles at one step.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Sums {
    /// For each probe, in fixed point: its particles' weights, and for a pressure probe their weighted compressions.
    pub probes: [IVec2; MAX_PROBES],
    /// The sum of the particles' kinetic, elastic and potential energies per unit mass.
    pub specific_energy: f32,
    /// Which of the [`FRONT_BINS`] holds the surge front.
    pub front_bin: u32,
    pub max_compression: f32,
    pub padding: u32,
}

impl Sums {
    pub fn of(particles: &[Particle], constants: &Constants, body_forces: &BodyForces) -> Self {
        let bins_per_metre = FRONT_BINS as f32 / constants.tank_size.x;
        let radius = constants.support_radius();
        let probes = &constants.probes[..constants.probe_count as usize];

        let mut sums = Self::default();
        let mut histogram = vec![0; FRONT_BINS];
        let mut energy = 0.0;
        for &Particle { position, compression, velocity, .. } in particles {
            let elastic = (constants.sound_speed * compression).powi(2);
            energy += f64::from(0.5 * (velocity.length_squared() + elastic) - constants.gravity.dot(position));
            if compression > sums.max_compression {
                sums.max_compression = compression;
            }
            if position.y < constants.front_layer_height {
                histogram[((position.x * bins_per_metre) as usize).min(FRONT_BINS - 1)] += 1;
            }
            for (probe, sum) in probes.iter().zip(&mut sums.probes) {
                let offset = probe.xyz() - position;
                if offset.xz().length_squared() < radius * radius {
                    let is_height_probe = probe.w == 0.0;
                    let contribution = if is_height_probe {
                        IVec2::X * depth_gauge::particle_weight(offset.xz(), radius)
                    } else {
                        let compression_at_probe = compression + body_forces.hydrostatic_gradient.dot(offset);
                        let weighted = vec2(1.0, compression_at_probe) * constants.kernel_weight(offset);
                        (weighted * SENSOR_FIXED_POINT_SCALE).as_ivec2()
                    };
                    *sum = sum.wrapping_add(contribution);
                }
            }
        }
        Self { specific_energy: energy as f32, front_bin: front_bin(&histogram, constants.front_rank), ..sums }
    }

    /// A row of the series: time, front, energy, largest compression, and the reading of each probe's instrument.
    pub fn row(&self, time: f64, constants: &Constants, instruments: &[Instrument]) -> Vec<f64> {
        let particle_volume = f64::from(constants.spacing).powi(3);
        let front = (f64::from(self.front_bin) + 0.5) / FRONT_BINS as f64 * f64::from(constants.tank_size.x);
        let energy = f64::from(self.specific_energy * REST_DENSITY) * particle_volume;
        let readings =
            instruments.iter().zip(self.probes).map(|(instrument, sums)| instrument.reading(sums, constants));
        [time, front, energy, self.max_compression.into()].into_iter().chain(readings).collect()
    }
}

/// The farthest bin with at least `rank` particles in it or beyond it. This ignores the spray ahead of the front.
fn front_bin(histogram: &[u32], rank: u32) -> u32 {
    let mut beyond = 0;
    for (bin, count) in histogram.iter().enumerate().rev() {
        beyond += count;
        if beyond >= rank {
            return bin as u32;
        }
    }
    0
}
