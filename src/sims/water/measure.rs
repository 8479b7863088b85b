//! Water's series: the surge front and the energy. `water/measure.wgsl` and `water/sample.wgsl` are the twins.

use super::constants::{Constants, REST_DENSITY};
use super::setup::Lattice;
use super::state::Particle;

/// A row is taken after every step whose number is a multiple of this.
pub const STEPS_PER_SAMPLE: u64 = 5;
/// The front is found in a histogram of this many bins along the tank.
pub const FRONT_BINS: usize = 4096;

/// The row of the series for a front's bin and a sum of the particles' energies per unit mass.
pub fn row(lattice: &Lattice, time: f64, front_bin: usize, specific_energy: f64) -> Vec<f64> {
    let front = (front_bin as f64 + 0.5) / FRONT_BINS as f64 * f64::from(lattice.tank_size().x);
    vec![time, front, specific_energy * f64::from(REST_DENSITY) * lattice.spacing.powi(3)]
}

pub fn sample(lattice: &Lattice, constants: &Constants, time: f64, particles: &[Particle]) -> Vec<f64> {
    let mut histogram = vec![0; FRONT_BINS];
    let mut energy = 0.0;
    let bins_per_length = FRONT_BINS as f32 / constants.tank.x;
    for &Particle { position, compression, velocity, .. } in particles {
        let elastic = (constants.sound_speed * compression).powi(2);
        energy += f64::from(0.5 * (velocity.length_squared() + elastic) - constants.gravity.dot(position));
        if position.y < constants.floor_layer {
            histogram[((position.x * bins_per_length) as usize).min(FRONT_BINS - 1)] += 1;
        }
    }
    // Counting back to a rank ignores the spray that runs ahead of the front.
    let mut beyond = 0;
    let front_bin = histogram.iter().rposition(|count| {
        beyond += count;
        beyond >= constants.front_rank
    });
    row(lattice, time, front_bin.unwrap_or(0), energy)
}
