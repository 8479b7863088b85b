//! The boundary particles' side of a step: their lists of water, the pressure that they take from it, and its load on
//! their bodies. `water/boundary.wgsl` computes the same on the GPU.

use glam::{BVec3, Vec3};

use super::clusters::NeighbourSearch;
use crate::sims::water::bodies::{BodyState, BoundaryParticle, Load};
use crate::sims::water::constants::{Constants, Dissipation};
use crate::sims::water::particle::Neighbour;
use crate::sims::water::walls::{Mirror, Walls};

/// A water particle next to a boundary particle, or its image.
#[derive(Clone, Copy)]
struct Entry {
    /// The index among the sorted water.
    index: u32,
    mirror: Mirror,
}

/// The water next to each boundary particle of one chunk.
#[derive(Default)]
pub struct BoundaryLists {
    /// Where each particle's list ends in `entries`.
    ends: Vec<u32>,
    entries: Vec<Entry>,
}

impl BoundaryLists {
    pub fn rebuild(&mut self, search: NeighbourSearch, anchors: &[Vec3]) {
        self.ends.clear();
        self.entries.clear();
        let water = search.water;
        let radius = water.cells.grid().radius();
        for &anchor in anchors {
            for mirror in search.walls.mirrors_near(anchor, anchor, radius) {
                let image = search.walls.reflection(mirror).position(anchor);
                water.cells.grid().runs_near(image, image, |cells| {
                    let is_near =
                        |&index: &usize| water.anchors[index].position.distance_squared(image) < radius * radius;
                    let near = water.cells.points_in(cells).filter(is_near);
                    self.entries.extend(near.map(|index| Entry { index: index as u32, mirror }));
                });
            }
            self.ends.push(self.entries.len() as u32);
        }
    }

    /// Each particle's list, in order.
    fn lists(&self) -> impl Iterator<Item = &[Entry]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.entries[start as usize..end as usize])
    }
}

/// What every chunk of the boundary particles reads.
pub struct BoundaryPass<'a> {
    pub constants: &'a Constants,
    pub hydrostatic_gradient: Vec3,
    pub walls: Walls,
    pub water: &'a [Neighbour],
    pub bodies: &'a [BodyState],
}

impl BoundaryPass<'_> {
    /// Fills `output` with `particles` as the momentum equation sees them.
    /// Returns the water's load on each body that they belong to, with that body's index.
    pub fn run(
        &self,
        particles: &[BoundaryParticle],
        lists: &BoundaryLists,
        output: &mut [Neighbour],
    ) -> Vec<(usize, Load)> {
        let mut loads: Vec<(usize, Load)> = Vec::new();
        for ((particle, list), own) in particles.iter().zip(lists.lists()).zip(output) {
            let body = &self.bodies[particle.body()];
            let arm = body.orientation * particle.offset;
            let position = body.centre + arm;
            // The walls' images stand for whatever is outside the tank.
            let weight = if self.walls.contains(position) { particle.weight() } else { 0.0 };
            *own = Neighbour { position, compression: 0.0, velocity: body.velocity_at(arm), precomputed: weight };
            if list.is_empty() {
                continue;
            }

            self.extrapolate(own, list);
            let load = Load::at(arm, weight * self.force_on(own, list, particle.rooted_axes()));
            match loads.last_mut() {
                Some((index, sum)) if *index == particle.body() => *sum = *sum + load,
                _ => loads.push((particle.body(), load)),
            }
        }
        loads
    }

    /// Gives `own` a kernel-weighted mean of the compression that the water implies there by hydrostatics. At a no-slip
    /// wall, its velocity also mirrors the water's (Adami, Hu and Adams 2012).
    fn extrapolate(&self, own: &mut Neighbour, list: &[Entry]) {
        let mut total_weight = 0.0;
        let mut compression = 0.0;
        let mut velocity = Vec3::ZERO;
        for entry in list.iter().take_while(|entry| entry.mirror == Mirror::NONE) {
            let other = &self.water[entry.index as usize];
            let offset = own.position - other.position;
            let weight = self.constants.kernel_weight(offset);
            total_weight += weight;
            compression += weight * (other.compression + self.hydrostatic_gradient.dot(offset));
            velocity += weight * other.velocity;
        }
        if total_weight > 0.0 {
            own.compression = compression / total_weight;
            if self.constants.is_no_slip != 0 {
                own.velocity = 2.0 * own.velocity - velocity / total_weight;
            }
        }
    }

    /// The force on a whole boundary particle, by the momentum equation of `equations.rs`.
    ///
    /// Along `rooted_axes` the obstacle runs into a wall. There an image's push across that wall is the wall's own
    /// reaction, and would lift an obstacle that stands on the floor.
    fn force_on(&self, own: &Neighbour, list: &[Entry], rooted_axes: BVec3) -> Vec3 {
        let constants = self.constants;
        let Dissipation { limiter, slack, viscosity } = constants.dissipation_at_wall(true);
        let own_factor = constants.sound_speed.powi(2) / (1.0 + own.compression);

        let mut sum = Vec3::ZERO;
        for entry in list {
            let other = self.image_of(entry);
            let offset = own.position - other.position;
            let distance_squared = offset.length_squared();
            let shape = (1.0 - distance_squared.sqrt() * constants.inverse_support).max(0.0).powi(3);
            let pressure = own_factor * (own.compression + other.compression) / (1.0 + other.compression);
            let velocity = own.velocity - other.velocity;
            let closing = (velocity.dot(offset) + slack).min(0.0);
            let dissipation = (limiter * closing - constants.artificial_viscosity) * closing;
            let softened_shape = shape / (distance_squared + constants.softening);
            let mut term = offset * (shape * pressure.max(constants.min_wall_pressure) + softened_shape * dissipation)
                - velocity * (viscosity * softened_shape * distance_squared);
            if entry.mirror != Mirror::NONE {
                let is_mirrored = self.walls.reflection(entry.mirror).sign.cmplt(Vec3::ZERO);
                term = Vec3::select(is_mirrored & rooted_axes, Vec3::ZERO, term);
            }
            sum += term;
        }
        -constants.gradient_scale * sum
    }

    fn image_of(&self, entry: &Entry) -> Neighbour {
        let other = self.water[entry.index as usize];
        if entry.mirror == Mirror::NONE {
            return other;
        }
        let reflection = self.walls.reflection(entry.mirror);
        let position = reflection.position(other.position);
        let factor = if self.constants.is_no_slip != 0 { reflection.sticking_factor() } else { Vec3::ONE };
        Neighbour {
            position,
            compression: other.compression + self.hydrostatic_gradient.dot(position - other.position),
            velocity: factor * reflection.sign * other.velocity + reflection.velocity_offset,
            ..other
        }
    }
}
