//! Gravity with Plummer's softening between particles of any masses, by Barnes and Hut's tree with quadrupoles.
//! With an opening angle of zero every node is opened, which is direct summation.

use std::array::from_fn;

use anyhow::Result;
use glam::{DVec3, Vec3Swizzles, Vec4, dvec3};
use rayon::prelude::*;

use super::device_tree::{DeviceTree, PointKernel, upload};
use super::tree::{Bounds, LEAF_SIZE, Lanes, Tree, extent};
use super::{max_magnitude, unit_near};
use crate::gpu::Gpu;
use crate::model::Task;
use crate::numerics::simd::with_widest_simd;

/// The reference time of one source on the GPU.
const GPU_NANOS_PER_SOURCE: f64 = 2e-3;
/// One thread adds all the sources of its particle in turn. With more than these it could stall the device.
pub const MAX_GPU_SOURCES: f64 = 250_000.0;
/// The opening distance of a node that is always opened. The cloud's extent is about 1.
const ALWAYS_OPEN: f64 = 1e9;

/// About how many nodes and particles act on each of `count` particles.
pub fn sources_per_particle(count: usize, opening_angle: f64) -> f64 {
    /// Each level of the tree gives about this many, over the cube of the opening angle.
    const SOURCES_PER_LEVEL: f64 = 25.0;
    (SOURCES_PER_LEVEL * (count as f64).log2().max(1.0) / opening_angle.powi(3)).min(count as f64)
}

/// The masses under one node.
#[derive(Clone, Copy, Default)]
struct Multipole {
    mass: f64,
    centre: DVec3,
    /// The second moments xx, yy and zz about the centre.
    diagonal: DVec3,
    /// The second moments xy, yz and zx about the centre.
    off_diagonal: DVec3,
}

impl Multipole {
    fn merged(self, other: Self) -> Self {
        if self.mass == 0.0 {
            return other;
        }
        let mass = self.mass + other.mass;
        let offset = other.centre - self.centre;
        let reduced_mass = self.mass * (other.mass / mass);
        Self {
            mass,
            centre: self.centre + other.mass / mass * offset,
            diagonal: self.diagonal + other.diagonal + reduced_mass * offset * offset,
            off_diagonal: self.off_diagonal + other.off_diagonal + reduced_mass * offset * offset.yzx(),
        }
    }

    /// The acceleration of a particle from which `offset` leads to the centre.
    #[inline(always)]
    fn acceleration(&self, offset: DVec3, inverse_distance: f64) -> DVec3 {
        let Self { mass, diagonal, off_diagonal, .. } = *self;
        let inverse_square = inverse_distance * inverse_distance;
        let moments_times_offset = diagonal * offset + off_diagonal * offset.yzx() + off_diagonal.zxy() * offset.zxy();
        let projected = moments_times_offset.dot(offset) * inverse_square;
        let radial = mass + (7.5 * projected - 1.5 * diagonal.element_sum()) * inverse_square;
        inverse_distance * inverse_square * (radial * offset - 3.0 * inverse_square * moments_times_offset)
    }
}

/// The particles in the tree's order, in units near their extent and their largest mass.
struct Sources {
    tree: Tree,
    masses: Vec<f64>,
    multipoles: Vec<Multipole>,
    /// Within this distance of a node's centre, its moments are too coarse.
    opening_distances: Vec<f64>,
    softening_squared: f64,
}

impl Sources {
    /// Adds to `sums` what `acceleration` gives at each of `positions`, from the offset to `source` and one over the
    /// softened distance. That is taken as 0 where the distance is.
    #[inline(always)]
    fn add(
        &self,
        sums: &mut [Lanes; 3],
        positions: &[Lanes; 3],
        source: DVec3,
        acceleration: impl Fn(DVec3, f64) -> DVec3,
    ) {
        for lane in 0..LEAF_SIZE {
            let offset = source - dvec3(positions[0][lane], positions[1][lane], positions[2][lane]);
            let softened = offset.length_squared() + self.softening_squared;
            let term = acceleration(offset, if softened > 0.0 { softened.sqrt().recip() } else { 0.0 });
            sums[0][lane] += term.x;
            sums[1][lane] += term.y;
            sums[2][lane] += term.z;
        }
    }

    #[inline(always)]
    fn sum_leaf(&self, leaf: usize) -> [Lanes; 3] {
        let tree = &self.tree;
        let own = &tree.bounds[tree.leaves() + leaf];
        let mut far_nodes = Vec::new();
        let mut near_leaves = Vec::new();
        tree.walk(&mut near_leaves, |node| {
            let multipole = &self.multipoles[node];
            let is_far = own.gap_squared(&Bounds::at(multipole.centre)) > self.opening_distances[node].powi(2);
            if is_far && multipole.mass > 0.0 {
                far_nodes.push(multipole);
            }
            !is_far && multipole.mass > 0.0
        });

        let positions = tree.position_lanes(leaf);
        let mut sums = from_fn(|_| [0.0; LEAF_SIZE]);
        for multipole in far_nodes {
            self.add(
                &mut sums,
                &positions,
                multipole.centre,
                #[inline(always)]
                |offset, inverse_distance| multipole.acceleration(offset, inverse_distance),
            );
        }
        for source in near_leaves.into_iter().flatten() {
            let mass = self.masses[source];
            self.add(
                &mut sums,
                &positions,
                tree.points[source],
                #[inline(always)]
                |offset, inverse_distance| mass * inverse_distance.powi(3) * offset,
            );
        }
        sums
    }

    fn sum_on_gpu(&self, gpu: &Gpu, opening_angle: f64, task: &Task) -> Result<Vec<[f64; 3]>> {
        let tree = DeviceTree::new(gpu, &self.tree, |point| [self.masses[point], 0.0])?;
        let pack = |(multipole, &opening_distance): (&Multipole, &f64)| -> [Vec4; 4] {
            let [centre, remainder] = tree.split(multipole.centre);
            // The device measures from the rounded centre.
            let opening_distance = opening_distance as f32 + remainder.length();
            [
                centre.extend(multipole.mass as f32),
                remainder.extend(0.0),
                multipole.diagonal.as_vec3().extend(opening_distance),
                multipole.off_diagonal.as_vec3().extend(0.0),
            ]
        };
        let multipoles: Vec<_> = self.multipoles.par_iter().zip(&self.opening_distances).map(pack).collect();
        let kernel = PointKernel {
            path: "operations/gravity.wgsl",
            width: 3,
            setting: self.softening_squared as f32,
            nanos: GPU_NANOS_PER_SOURCE * sources_per_particle(self.masses.len(), opening_angle),
            inputs: &[&upload(gpu, &multipoles)?],
        };
        tree.sum(&kernel, task)
    }
}

/// Each particle's acceleration, with a gravitational constant of 1. Particles at one place do not pull each other.
///
/// A node stands in for its particles if its radius is less than `opening_angle` times its distance.
pub fn accelerations(
    positions: &[[f64; 3]],
    masses: &[f64],
    softening: f64,
    opening_angle: f64,
    gpu: Option<&Gpu>,
    task: &Task,
) -> Result<Vec<[f64; 3]>> {
    let length_unit = unit_near(extent(positions).max(softening));
    let mass_unit = unit_near(max_magnitude(masses));
    let tree = Tree::new(positions, length_unit, task)?;
    let masses = tree.gather(|index| masses[index] / mass_unit);
    let of_point = |point: usize| Multipole { mass: masses[point], centre: tree.points[point], ..Multipole::default() };
    let multipoles =
        tree.summarise(|points| points.map(of_point).fold(Multipole::default(), Multipole::merged), Multipole::merged);
    let opening_distance = |(multipole, bounds): (&Multipole, &Bounds)| {
        let radius = (multipole.centre - bounds.min).max(bounds.max - multipole.centre).length();
        if opening_angle > 0.0 { (radius / opening_angle).min(ALWAYS_OPEN) } else { ALWAYS_OPEN }
    };
    let opening_distances = multipoles.par_iter().zip(&tree.bounds).map(opening_distance).collect();
    let softening_squared = (softening / length_unit).powi(2);
    let sources = Sources { tree, masses, multipoles, opening_distances, softening_squared };

    task.begin("Summing gravity")?;
    let sums = match gpu {
        Some(gpu) => sources.sum_on_gpu(gpu, opening_angle, task)?,
        None => sources.tree.sum_by_leaf(task, |leaf| {
            with_widest_simd(
                #[inline(always)]
                || sources.sum_leaf(leaf),
            )
        })?,
    };
    Ok(sources.tree.scatter(&sums, mass_unit / (length_unit * length_unit)))
}
