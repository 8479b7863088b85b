//! The first sum over neighbours: density, the next reach, and what the forces need. `planets/density.wgsl` is the twin.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec4};
use pulp::{Simd, WithSimd};

use super::constants::{Constants, REACH};
use super::lanes::{across, vector_in, vectors_across};
use super::state::Particle;
use super::tree::Tree;
use crate::numerics::simd::{Floats, Vectors};
use crate::numerics::wendland::{STEEPNESS, WEIGHT_SCALE, shape};

/// A particle's mass times the kernel is this times `mass shape / reach³`.
pub const KERNEL_SCALE: f32 = WEIGHT_SCALE * REACH * REACH * REACH;
/// One step corrects a reach by at most this share.
pub const MOST_CORRECTION: f32 = 0.2;
/// The grad-h term Omega falls to zero for a lone particle, so it is held above this.
pub const LEAST_OMEGA: f32 = 0.2;
/// Balsara's switch takes a rate below this share of `sound speed / reach` for no motion.
pub const STILLNESS: f32 = 2e-4;
/// Keeps a particle's distance from itself invertible.
pub const TINY: f32 = 1e-20;

/// What a particle shows its neighbours in the second sum.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Matter {
    pub inverse_reach: f32,
    /// Its mass times the kernel's gradient is `-slope nearness³ offset`.
    pub slope: f32,
    /// `P / (Omega density²)`.
    pub stress: f32,
    pub density: f32,
    pub sound_speed: f32,
    /// Balsara's switch: 1 in a shock, and 0 in pure shear.
    pub shock: f32,
    pub temperature: f32,
    pub resistivity: f32,
}

/// The sorted particles at the end of the step, as both sums see them.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub constants: &'a Constants,
    /// Position and reach.
    pub places: &'a [Vec4],
    /// Predicted velocity and energy.
    pub motions: &'a [Vec4],
}

/// For each run of lanes in a chunk, the particles that may be in reach of it or have it in theirs.
#[derive(Clone, Default)]
pub struct Neighbours {
    indices: Vec<u32>,
    ends: Vec<usize>,
}

impl Neighbours {
    pub fn of(&self, run: usize) -> &[u32] {
        &self.indices[run.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[run]]
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, tree: &Tree, places: &[Vec4], own: &[Vec4]) {
        let (Vectors([x, y, z]), reach) = (vectors_across(simd, own), across(simd, own, |place| place.w));
        let (low, high) = own.iter().fold((Vec4::MAX, Vec4::MIN), |(low, high), &at| (low.min(at), high.max(at)));
        let mut walk = tree.walk();
        while let Some(node) = walk.node() {
            let gap = Vectors([
                outside(x, node.low.x, node.high.x),
                outside(y, node.low.y, node.high.y),
                outside(z, node.low.z, node.high.z),
            ]);
            let furthest = reach.at_least(node.reach);
            if !(furthest * furthest - gap.dot(gap)).any_positive() {
                walk.skip();
            } else if let Some(leaf) = walk.open() {
                // Writing every index and keeping only some avoids a branch that cannot be predicted.
                let mut kept = self.indices.len();
                self.indices.resize(kept + leaf.len(), 0);
                for (place, index) in places[leaf.clone()].iter().zip(leaf) {
                    let gap = Vec3A::from_vec4((low - *place).max(*place - high).max(Vec4::ZERO));
                    self.indices[kept] = index as u32;
                    kept += usize::from(gap.length_squared() < high.w.max(place.w).powi(2));
                }
                self.indices.truncate(kept);
            }
        }
        self.ends.push(self.indices.len());
    }
}

/// How far each lane lies outside an interval, with either sign.
#[inline(always)]
fn outside<S: Simd>(value: Floats<S>, low: f32, high: f32) -> Floats<S> {
    value - value.at_least(low).at_most(high)
}

/// One particle's sums over its neighbours.
struct Gathered {
    /// Of the kernel's shape, and of `nearness³ r²`.
    shape: f32,
    spread: f32,
    /// Of `nearness³` times the dot and the cross product of relative velocity and offset.
    separation: f32,
    turning: Vec3,
}

impl Gathered {
    #[inline(always)]
    fn conclude(&self, constants: &Constants, particle: &mut Particle, energy: f32) -> Matter {
        let (reach, inverse_reach) = (particle.reach, particle.reach.recip());
        let scale = constants.mass * KERNEL_SCALE * inverse_reach.powi(3);
        let (density, slope) = (scale * self.shape, STEEPNESS * scale * inverse_reach.powi(2));
        // How the sum of shapes grows with the logarithm of the reach. Newton's method brings that sum to its target.
        let growth = STEEPNESS * self.spread * inverse_reach.powi(2);
        let correction = (WEIGHT_SCALE.recip() - self.shape) / growth.max(TINY);
        let wanted = reach * (1.0 + correction.clamp(-MOST_CORRECTION, MOST_CORRECTION));
        let is_capped = wanted >= constants.largest_reach;
        let omega = if is_capped { 1.0 } else { (growth / (3.0 * self.shape)).max(LEAST_OMEGA) };
        let rate = slope / (omega * density);
        let (divergence, curl) = (rate * self.separation, rate * self.turning.length());
        *particle = Particle { density, divergence, reach: wanted.min(constants.largest_reach), ..*particle };

        let material = constants.material(particle);
        let pressure = material.pressure(density, energy);
        let sound_speed = material.sound_speed(density, energy, pressure);
        Matter {
            inverse_reach,
            slope,
            stress: pressure / (omega * density * density),
            density,
            sound_speed,
            shock: divergence.abs() / (divergence.abs() + curl + STILLNESS * sound_speed * inverse_reach + TINY),
            temperature: constants.warmth(particle, energy).temperature,
            resistivity: material.resistivity,
        }
    }
}

/// Lists the neighbours of the chunk that starts at `first`, and sums over them.
pub struct Density<'a> {
    pub surroundings: Surroundings<'a>,
    pub tree: &'a Tree,
    pub first: usize,
    pub neighbours: &'a mut Neighbours,
    pub particles: &'a mut [Particle],
    pub matter: &'a mut [Matter],
}

impl WithSimd for Density<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { surroundings: Surroundings { constants, places, motions }, tree, first, neighbours, .. } = self;
        neighbours.indices.clear();
        neighbours.ends.clear();
        let runs = self.particles.chunks_mut(S::F32_LANES).zip(self.matter.chunks_mut(S::F32_LANES));
        for (run, (particles, matter)) in runs.enumerate() {
            let start = first + run * S::F32_LANES;
            let (own_places, own_motions) = (&places[start..][..particles.len()], &motions[start..][..particles.len()]);
            neighbours.add(simd, tree, places, own_places);
            let (position, velocity) = (vectors_across(simd, own_places), vectors_across(simd, own_motions));
            let (fall, one) = (across(simd, own_places, |place| -place.w.recip()), Floats::splat(simd, 1.0));
            let ([mut shapes, mut spread, mut separation], mut turning) =
                ([Floats::splat(simd, 0.0); 3], Vectors::zero(simd));
            for &other in neighbours.of(run) {
                let offset = position - places[other as usize].truncate();
                let relative = velocity - motions[other as usize].truncate();
                let square = offset.dot(offset);
                let nearness = square.sqrt().mul_add(fall, one).at_least(0.0);
                let falloff = nearness * nearness * nearness;
                shapes = shapes + shape(nearness);
                spread = falloff.mul_add(square, spread);
                separation = falloff.mul_add(relative.dot(offset), separation);
                turning = relative.cross(offset).mul_add(falloff, turning);
            }
            let (shapes, spread, separation) = (shapes.to_array(), spread.to_array(), separation.to_array());
            let turning = turning.to_arrays();
            for (lane, (particle, matter)) in particles.iter_mut().zip(matter).enumerate() {
                let turning = vector_in(lane, &turning);
                let gathered =
                    Gathered { shape: shapes[lane], spread: spread[lane], separation: separation[lane], turning };
                *matter = gathered.conclude(constants, particle, own_motions[lane].w);
            }
        }
    }
}
