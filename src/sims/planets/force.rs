//! The second sum over neighbours: pressure, viscosity and conduction; then gravity, radiation and the closing kick.
//! `planets/force.wgsl` is the twin.

use glam::{Vec3, Vec4};
use pulp::{Simd, WithSimd};

use super::constants::Constants;
use super::density::{Matter, Neighbours, Surroundings, TINY};
use super::lanes::{across, vector_in, vectors_across};
use super::state::Particle;
use crate::numerics::simd::{Floats, Vectors};

/// A step lets a signal between two particles cross this share of the reach: sound crosses as much of h.
pub const COURANT: f32 = 0.2;
/// A step lasts at most this share of `sqrt(reach / acceleration)`.
pub const FORCE_LIMIT: f32 = 0.15;
/// A step lasts at most this share of the time in which conduction would level a particle with its neighbours.
pub const CONDUCTION_LIMIT: f32 = 0.4;
/// Radiation closes at most this share of the gap to the sky's temperature in the longest step.
pub const RADIATION_LIMIT: f32 = 0.1;
/// The divergence of position is 3 inside a body. A particle is exposed from the first value, and fully at the second.
pub const COVERED: f32 = 2.55;
pub const EXPOSED: f32 = 2.25;

/// One particle's sums over its neighbours.
struct Gathered {
    acceleration: Vec3,
    /// The heating by pressure and viscosity.
    work: f32,
    /// Of the conductances times the temperature differences, and of the conductances alone.
    outflow: f32,
    conductance: f32,
    /// The divergence of position.
    cover: f32,
    fastest_signal: f32,
}

impl Gathered {
    /// `pull` is the field of unit masses.
    #[inline(always)]
    fn conclude(&self, constants: &Constants, own: &Matter, pull: Vec4, particle: &Particle) -> Particle {
        let (pull, capacity) = (constants.gravity * constants.mass * pull, constants.material(particle).heat_capacity);
        let acceleration = constants.mobility * (self.acceleration + pull.truncate());
        let exposure = ((COVERED - self.cover) / (COVERED - EXPOSED)).clamp(0.0, 1.0);
        let (temperature, sky) = (own.temperature, constants.sky_temperature);
        let emission = constants.radiation * exposure * (temperature + sky) * (temperature.powi(2) + sky.powi(2));
        let radiating = (emission / own.inverse_reach.powi(2)).min(RADIATION_LIMIT * capacity / constants.longest_step);
        let conducting = constants.conduction / own.density;
        let urgency = (self.fastest_signal * own.inverse_reach / COURANT)
            .max((acceleration.length() * own.inverse_reach).sqrt() / FORCE_LIMIT)
            .max(conducting * self.conductance / (CONDUCTION_LIMIT * capacity));
        Particle {
            acceleration,
            heating: self.work - conducting * self.outflow - radiating * (temperature - sky),
            potential: pull.w + constants.gravity * constants.mass / constants.softening,
            urgency,
            exposure,
            ..*particle
        }
    }
}

/// Gives the chunk that starts at `first` its rates, and the second half of its kick.
pub struct Force<'a> {
    pub surroundings: Surroundings<'a>,
    pub matter: &'a [Matter],
    pub pulls: &'a [Vec4],
    pub dt: f32,
    pub first: usize,
    pub neighbours: &'a Neighbours,
    pub particles: &'a mut [Particle],
}

impl WithSimd for Force<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { surroundings: Surroundings { constants, places, motions }, matter, pulls, dt, first, .. } = self;
        for (run, particles) in self.particles.chunks_mut(S::F32_LANES).enumerate() {
            let lanes = first + run * S::F32_LANES..first + run * S::F32_LANES + particles.len();
            let position = vectors_across(simd, &places[lanes.clone()]);
            let velocity = vectors_across(simd, &motions[lanes.clone()]);
            let own = &matter[lanes.clone()];
            let (fall, slope) = (across(simd, own, |own| -own.inverse_reach), across(simd, own, |own| own.slope));
            let (stress, density) = (across(simd, own, |own| own.stress), across(simd, own, |own| own.density));
            let (sound_speed, shock) = (across(simd, own, |own| own.sound_speed), across(simd, own, |own| own.shock));
            let temperature = across(simd, own, |own| own.temperature);
            let resistivity = across(simd, own, |own| own.resistivity);

            let [mut work, mut outflow, mut conductance, mut cover, mut fastest] = [Floats::splat(simd, 0.0); 5];
            let (mut acceleration, one) = (Vectors::zero(simd), Floats::splat(simd, 1.0));
            for &index in self.neighbours.of(run) {
                let other = &matter[index as usize];
                let offset = position - places[index as usize].truncate();
                let square = offset.dot(offset);
                let inverse_distance = (square + TINY).inverse_sqrt();
                let distance = square * inverse_distance;
                let own_nearness = distance.mul_add(fall, one).at_least(0.0);
                let other_nearness = distance.affine(-other.inverse_reach, 1.0).at_least(0.0);
                let own_gradient = own_nearness * own_nearness * own_nearness * slope;
                let other_gradient = other_nearness * other_nearness * other_nearness * other.slope;
                let both = own_gradient + other_gradient;

                // Monaghan's signal-speed viscosity (1997), times the mean gradient and the mean switch.
                let separation = (velocity - motions[index as usize].truncate()).dot(offset);
                let approach = (separation * inverse_distance).at_most(0.0);
                let signal = sound_speed + approach.affine(-4.0, other.sound_speed);
                let viscous = signal * approach * (shock + other.shock) * both * (-0.25 * constants.viscosity)
                    / (density + other.density);
                let own_part = stress.mul_add(own_gradient, viscous * 0.5);
                acceleration = offset.mul_add(own_part + other_gradient * other.stress + viscous * 0.5, acceleration);
                work = work - own_part * separation;
                fastest = fastest.max(signal.where_positive(both));

                let volume = other.density.recip();
                cover = (own_gradient * square).mul_add(Floats::splat(simd, volume), cover);
                if constants.conduction > 0.0 {
                    // Cleary and Monaghan (1999).
                    let link = both * (2.0 * volume) / (resistivity + other.resistivity);
                    (outflow, conductance) =
                        (link.mul_add(temperature - other.temperature, outflow), conductance + link);
                }
            }

            let (acceleration, work, outflow) = (acceleration.to_arrays(), work.to_array(), outflow.to_array());
            let (conductance, cover, fastest) = (conductance.to_array(), cover.to_array(), fastest.to_array());
            for (lane, particle) in particles.iter_mut().enumerate() {
                let gathered = Gathered {
                    acceleration: vector_in(lane, &acceleration),
                    work: work[lane],
                    outflow: outflow[lane],
                    conductance: conductance[lane],
                    cover: cover[lane],
                    fastest_signal: fastest[lane],
                };
                *particle =
                    gathered.conclude(constants, &own[lane], pulls[lanes.start + lane], particle).kicked(0.5 * dt);
            }
        }
    }
}
