//! The sums over all particles from which a row of the series is made.
//! `water/measure.wgsl` and `water/sample.wgsl` compute the same sums on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{IVec4, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::depth_gauge;
use super::point_sensor::SENSOR_FIXED_POINT_SCALE;
use crate::model::Choice;
use crate::numerics::Threads;
use crate::sims::water::constants::Constants;
use crate::sims::water::layout::ProbeKind;
use crate::sims::water::motion::BodyForces;
use crate::sims::water::particle::Neighbour;

/// The surge front is found in a histogram of this many bins along the tank.
pub const FRONT_BINS: usize = 4096;
const PARTICLES_PER_CHUNK: usize = 2048;

/// The sums over all the water that do not depend on the probes.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Totals {
    /// The sum of the particles' kinetic, elastic and potential energies per unit mass.
    pub specific_energy: f32,
    /// Which of the [`FRONT_BINS`] holds the surge front.
    pub front_bin: u32,
    pub max_compression: f32,
    pub particle_count: u32,
}

/// Sums over the particles at one step.
pub struct Sums {
    pub totals: Totals,
    /// For each probe, in fixed point: its particles' weights, and then their weighted compressions or Mach numbers.
    pub probes: Vec<IVec4>,
}

impl Sums {
    /// Sums over `particles`, whose `precomputed` members are not read. Each of `probes` is a position and a kind.
    pub fn of(
        threads: Threads,
        particles: &[Neighbour],
        probes: &[Vec4],
        constants: &Constants,
        body_forces: &BodyForces,
    ) -> Self {
        let chunks = particles.chunks(PARTICLES_PER_CHUNK);
        let mut totals = Totals { particle_count: particles.len() as u32, ..Totals::default() };
        let mut probe_sums = vec![IVec4::ZERO; probes.len()];
        let mut histogram = vec![0; FRONT_BINS];
        let mut energy = 0.0;
        for chunk in threads.map(chunks, |chunk| ChunkSums::of(chunk, probes, constants, body_forces)) {
            energy += chunk.specific_energy;
            totals.max_compression = totals.max_compression.max(chunk.max_compression);
            for bin in chunk.front_bins {
                histogram[usize::from(bin)] += 1;
            }
            for (probe, sum) in chunk.probes {
                probe_sums[probe] = probe_sums[probe].wrapping_add(sum);
            }
        }
        totals.specific_energy = energy as f32;
        totals.front_bin = front_bin(&histogram, constants.front_rank);
        Self { totals, probes: probe_sums }
    }
}

/// One chunk's part of the [`Sums`].
#[derive(Default)]
struct ChunkSums {
    specific_energy: f64,
    max_compression: f32,
    /// The bin of each particle that is low enough to be part of the front.
    front_bins: Vec<u16>,
    /// The index and the sums of each probe that the chunk comes near.
    probes: Vec<(usize, IVec4)>,
}

impl ChunkSums {
    fn of(particles: &[Neighbour], probes: &[Vec4], constants: &Constants, body_forces: &BodyForces) -> Self {
        let bins_per_metre = FRONT_BINS as f32 / constants.tank_size.x;
        let mut sums = Self::default();
        let mut low = Vec3::INFINITY;
        let mut high = Vec3::NEG_INFINITY;
        for &Neighbour { position, compression, velocity, .. } in particles {
            let elastic = (constants.sound_speed * compression).powi(2);
            sums.specific_energy +=
                f64::from(0.5 * (velocity.length_squared() + elastic) - constants.gravity.dot(position));
            sums.max_compression = sums.max_compression.max(compression);
            if position.y < constants.front_layer_height {
                sums.front_bins.push(((position.x * bins_per_metre) as usize).min(FRONT_BINS - 1) as u16);
            }
            low = low.min(position);
            high = high.max(position);
        }

        let radius = constants.support_radius();
        for (index, probe) in probes.iter().enumerate() {
            let gap = (low - probe.xyz()).max(probe.xyz() - high);
            let kind = ProbeKind::VARIANTS[probe.w as usize];
            if gap.xz().max_element() > radius || (kind != ProbeKind::Height && gap.y > radius) {
                continue;
            }
            let mut sum = IVec4::ZERO;
            for particle in particles {
                let offset = probe.xyz() - particle.position;
                if offset.xz().length_squared() < radius * radius {
                    sum = sum.wrapping_add(probe_terms(kind, particle, offset, constants, body_forces));
                }
            }
            sums.probes.push((index, sum));
        }
        sums
    }
}

/// What `particle` adds to the sums of a probe that is at `offset` from it.
fn probe_terms(
    kind: ProbeKind,
    particle: &Neighbour,
    offset: Vec3,
    constants: &Constants,
    body_forces: &BodyForces,
) -> IVec4 {
    let values = match kind {
        ProbeKind::Height => return IVec4::X * depth_gauge::particle_weight(offset.xz(), constants.support_radius()),
        ProbeKind::Pressure => Vec3::X * (particle.compression + body_forces.hydrostatic_gradient.dot(offset)),
        ProbeKind::Velocity => particle.velocity / constants.sound_speed,
    };
    (Vec4::from((1.0, values)) * constants.kernel_weight(offset) * SENSOR_FIXED_POINT_SCALE).as_ivec4()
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
