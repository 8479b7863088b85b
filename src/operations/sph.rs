//! SPH sums with Wendland's C2 kernel, for particles that each have their own mass and smoothing length h.
//!
//! The forces are those of the planets' solver: symmetric pressure, and Monaghan's signal-speed viscosity (1997) with
//! Balsara's switch. The caller's h does not follow the density, so there is no grad-h term. `docs/python.md` has the
//! equations. All is computed in units near the longest reach, the largest mass and the highest speed, which suit `f32`.

use std::array::from_fn;
use std::f64::consts::PI;

use anyhow::Result;
use glam::{DVec3, Vec4, dvec3};
use rayon::prelude::*;

use super::device_tree::{DeviceTree, PointKernel, upload};
use super::tree::{Bounds, LEAF_SIZE, Lanes, Tree};
use super::{max_magnitude, unit_near};
use crate::gpu::Gpu;
use crate::model::Task;
use crate::numerics::simd::with_widest_simd;
use crate::numerics::wendland::STEEPNESS;

/// The kernel is this times its shape, over the cube of its reach.
const KERNEL_SCALE: f64 = 21.0 / (2.0 * PI);
/// Balsara's switch ignores a divergence below this fraction of `sound_speed / reach`.
const BALSARA_FLOOR: f64 = 2e-4;
/// With no speeds of sound given, they are those of an ideal gas with this adiabatic index.
const ADIABATIC_INDEX: f64 = 5.0 / 3.0;
/// The reference time on the GPU of one point's sum, for each neighbour.
const GPU_NANOS_PER_NEIGHBOUR: f64 = 0.05;
/// The count of neighbours is estimated from about this many leaves.
const SAMPLED_LEAVES: usize = 32;

/// Particles for an SPH sum. The lists are equally long.
#[derive(Clone, Copy)]
pub struct Particles<'a> {
    pub positions: &'a [[f64; 3]],
    pub masses: &'a [f64],
    /// The smoothing lengths. A particle's kernel reaches twice as far.
    pub h: &'a [f64],
}

/// The state of the fluid at each particle.
#[derive(Clone, Copy)]
pub struct Fluid<'a> {
    pub velocities: &'a [[f64; 3]],
    pub densities: &'a [f64],
    pub pressures: &'a [f64],
    /// With none, they are those of an ideal gas with an adiabatic index of 5/3.
    pub sound_speeds: Option<&'a [f64]>,
    /// The alpha of the artificial viscosity. The planets have 1, and 0 leaves pressure alone.
    pub viscosity: f64,
}

/// What the sums for the forces read of one particle.
#[derive(Clone, Copy)]
struct Flow {
    velocity: DVec3,
    density: f64,
    /// `pressure / density²`.
    pressure_term: f64,
    sound_speed: f64,
    /// Balsara's switch: 1 in a shock, and 0 in pure shear.
    balsara: f64,
}

impl Flow {
    fn for_gpu(&self) -> [Vec4; 2] {
        let scalars = dvec3(self.pressure_term, self.sound_speed, self.balsara);
        [self.velocity.extend(self.density).as_vec4(), scalars.extend(0.0).as_vec4()]
    }
}

/// `1 - distance / reach` within the reach, and 0 beyond it.
#[inline(always)]
fn nearness(distance: f64, inverse_reach: f64) -> f64 {
    let nearness = 1.0 - distance * inverse_reach;
    if nearness > 0.0 { nearness } else { 0.0 }
}

/// The kernel's gradient is minus this times the offset.
#[inline(always)]
fn gradient(distance: f64, inverse_reach: f64) -> f64 {
    let scaled = nearness(distance, inverse_reach) * inverse_reach;
    f64::from(STEEPNESS) * KERNEL_SCALE * (scaled * scaled * scaled) * (inverse_reach * inverse_reach)
}

#[inline(always)]
fn in_lane([x, y, z]: &[Lanes; 3], lane: usize) -> DVec3 {
    dvec3(x[lane], y[lane], z[lane])
}

/// The particles in the tree's order and in the units of the sums.
struct Cloud {
    tree: Tree,
    masses: Vec<f64>,
    inverse_reaches: Vec<f64>,
    /// The longest reach of any particle under each node.
    node_reaches: Vec<f64>,
    length_unit: f64,
    density_unit: f64,
}

impl Cloud {
    fn new(particles: Particles, task: &Task) -> Result<Self> {
        let length_unit = unit_near(2.0 * max_magnitude(particles.h));
        let mass_unit = unit_near(max_magnitude(particles.masses));
        let tree = Tree::new(particles.positions, length_unit, task)?;
        let inverse_reaches = tree.gather(|index| length_unit / (2.0 * particles.h[index]));
        let longest_reach = |inverses: &[f64]| inverses.iter().map(|inverse| inverse.recip()).fold(0.0, f64::max);
        Ok(Self {
            masses: tree.gather(|index| particles.masses[index] / mass_unit),
            node_reaches: tree.summarise(|points| longest_reach(&inverse_reaches[points]), f64::max),
            inverse_reaches,
            tree,
            length_unit,
            density_unit: mass_unit / length_unit.powi(3),
        })
    }

    /// The particles that a kernel of `leaf` may reach, and if `is_symmetric` also those that may reach it.
    #[inline(always)]
    fn neighbours(&self, leaf: usize, is_symmetric: bool) -> Vec<usize> {
        let tree = &self.tree;
        let own = &tree.bounds[tree.leaves() + leaf];
        let own_reach = self.node_reaches[tree.leaves() + leaf];
        let is_near = |bounds: &Bounds, reach: f64| {
            bounds.gap_squared(own) < if is_symmetric { own_reach.max(reach) } else { own_reach }.powi(2)
        };
        let mut leaves = Vec::new();
        tree.walk(&mut leaves, |node| is_near(&tree.bounds[node], self.node_reaches[node]));
        let reaches = |point: &usize| is_near(&Bounds::at(tree.points[*point]), self.inverse_reaches[*point].recip());
        leaves.into_iter().flatten().filter(reaches).collect()
    }

    /// For each particle of `leaf`, the sums over its neighbours of their masses times `terms`. That is given the
    /// particle's lane, the neighbour, and the offset from the neighbour with its length.
    #[inline(always)]
    fn sum_leaf<const N: usize>(
        &self,
        leaf: usize,
        is_symmetric: bool,
        terms: impl Fn(usize, usize, DVec3, f64) -> [f64; N],
    ) -> [Lanes; N] {
        with_widest_simd(
            #[inline(always)]
            || {
                let positions = self.tree.position_lanes(leaf);
                let mut sums = [[0.0; LEAF_SIZE]; N];
                for other in self.neighbours(leaf, is_symmetric) {
                    let (position, mass) = (self.tree.points[other], self.masses[other]);
                    for lane in 0..LEAF_SIZE {
                        let offset = in_lane(&positions, lane) - position;
                        for (sum, term) in sums.iter_mut().zip(terms(lane, other, offset, offset.length())) {
                            sum[lane] += mass * term;
                        }
                    }
                }
                sums
            },
        )
    }

    fn density_on_cpu(&self, leaf: usize) -> [Lanes; 1] {
        let inverse_reach = self.tree.lanes(leaf, |point| self.inverse_reaches[point]);
        self.sum_leaf(
            leaf,
            false,
            #[inline(always)]
            |lane, _, _, distance| {
                let nearness = nearness(distance, inverse_reach[lane]);
                [KERNEL_SCALE * inverse_reach[lane].powi(3) * nearness.powi(4) * (5.0 - 4.0 * nearness)]
            },
        )
    }

    /// The curl and then the divergence of the velocity, times the density, with either sign.
    fn shear_on_cpu(&self, flows: &[Flow], leaf: usize) -> [Lanes; 4] {
        let inverse_reach = self.tree.lanes(leaf, |point| self.inverse_reaches[point]);
        let velocities = from_fn(|axis| self.tree.lanes(leaf, |point| flows[point].velocity[axis]));
        self.sum_leaf(
            leaf,
            false,
            #[inline(always)]
            |lane, other, offset, distance| {
                let relative = in_lane(&velocities, lane) - flows[other].velocity;
                (gradient(distance, inverse_reach[lane]) * relative.cross(offset).extend(relative.dot(offset)))
                    .to_array()
            },
        )
    }

    fn forces_on_cpu(&self, flows: &[Flow], viscosity: f64, leaf: usize) -> [Lanes; 3] {
        let own = |value: fn(&Flow) -> f64| self.tree.lanes(leaf, |point| value(&flows[point]));
        let inverse_reach = self.tree.lanes(leaf, |point| self.inverse_reaches[point]);
        let velocities = from_fn(|axis| self.tree.lanes(leaf, |point| flows[point].velocity[axis]));
        let density = own(|flow| flow.density);
        let pressure_term = own(|flow| flow.pressure_term);
        let sound_speed = own(|flow| flow.sound_speed);
        let balsara = own(|flow| flow.balsara);
        self.sum_leaf(
            leaf,
            true,
            #[inline(always)]
            |lane, index, offset, distance| {
                let other = &flows[index];
                let own_gradient = gradient(distance, inverse_reach[lane]);
                let other_gradient = gradient(distance, self.inverse_reaches[index]);
                let pressure = pressure_term[lane] * own_gradient + other.pressure_term * other_gradient;

                // The quotient is NaN for a particle's distance from itself, which the comparison turns into 0.
                let closing = (in_lane(&velocities, lane) - other.velocity).dot(offset) / distance;
                let approach = if closing < 0.0 { closing } else { 0.0 };
                let signal_speed = sound_speed[lane] + other.sound_speed - 4.0 * approach;
                let strength = -0.25 * viscosity * (balsara[lane] + other.balsara) / (density[lane] + other.density);
                let viscous = strength * signal_speed * approach * (own_gradient + other_gradient);
                ((pressure + viscous) * offset).to_array()
            },
        )
    }
}

/// A [`Cloud`] on the GPU.
struct DeviceCloud<'a> {
    gpu: &'a Gpu,
    tree: DeviceTree<'a>,
    node_reaches: wgpu::Buffer,
    /// The reference time of one particle's sum.
    nanos: f64,
}

impl<'a> DeviceCloud<'a> {
    fn new(gpu: &'a Gpu, cloud: &'a Cloud) -> Result<Self> {
        let leaves = cloud.masses.len().div_ceil(LEAF_SIZE);
        let sampled = (0..leaves).step_by(leaves.div_ceil(SAMPLED_LEAVES));
        let neighbours = sampled.map(|leaf| cloud.neighbours(leaf, true).len()).max().unwrap_or(0);
        let reaches: Vec<f32> = cloud.node_reaches.iter().map(|reach| (*reach as f32).next_up()).collect();
        Ok(Self {
            gpu,
            tree: DeviceTree::new(gpu, &cloud.tree, |point| [cloud.masses[point], cloud.inverse_reaches[point]])?,
            node_reaches: upload(gpu, &reaches)?,
            nanos: GPU_NANOS_PER_NEIGHBOUR * neighbours as f64,
        })
    }

    /// Runs the shader at `path`, which also reads `flows` unless there are none.
    fn sum<const N: usize>(
        &self,
        path: &'static str,
        flows: &[Flow],
        setting: f64,
        task: &Task,
    ) -> Result<Vec<[f64; N]>> {
        let buffer = upload(self.gpu, &flows.par_iter().map(Flow::for_gpu).collect::<Vec<_>>())?;
        let inputs = &[&self.node_reaches, &buffer][..if flows.is_empty() { 1 } else { 2 }];
        self.tree.sum(&PointKernel { path, width: N, setting: setting as f32, nanos: self.nanos, inputs }, task)
    }
}

/// Each particle's summation density, with its own kernel and its own mass included.
pub fn density(particles: Particles, gpu: Option<&Gpu>, task: &Task) -> Result<Vec<f64>> {
    let cloud = Cloud::new(particles, task)?;
    task.begin("Summing the density")?;
    let sums = match gpu {
        Some(gpu) => DeviceCloud::new(gpu, &cloud)?.sum("operations/sph_density.wgsl", &[], 0.0, task)?,
        None => cloud.tree.sum_by_leaf(task, |leaf| cloud.density_on_cpu(leaf))?,
    };
    Ok(cloud.tree.scatter(&sums, cloud.density_unit).into_flattened())
}

/// The flow at each particle of `cloud`, with Balsara's switch still to be found, and the unit of its speeds.
fn scaled_flows(cloud: &Cloud, fluid: Fluid) -> (Vec<Flow>, f64) {
    let Fluid { velocities, densities, pressures, sound_speeds, .. } = fluid;
    // Only differences of velocity count, and these keep their digits in a fluid that moves as a whole.
    let common_velocity = DVec3::from_array(velocities[cloud.tree.order[velocities.len() / 2] as usize]);
    let ideal_sound_speed = |index: usize| (ADIABATIC_INDEX * pressures[index].max(0.0) / densities[index]).sqrt();
    let mut flows = cloud.tree.gather(|index| Flow {
        velocity: DVec3::from_array(velocities[index]) - common_velocity,
        density: densities[index] / cloud.density_unit,
        pressure_term: pressures[index] / densities[index],
        sound_speed: sound_speeds.map_or_else(|| ideal_sound_speed(index), |speeds| speeds[index]),
        balsara: 0.0,
    });

    let top_speed = |flow: &Flow| flow.velocity.length().max(flow.sound_speed).max(flow.pressure_term.abs().sqrt());
    let speed_unit = unit_near(flows.par_iter().map(top_speed).reduce(|| 0.0, f64::max));
    flows.par_iter_mut().for_each(|flow| {
        flow.velocity /= speed_unit;
        flow.sound_speed /= speed_unit;
        flow.pressure_term /= speed_unit * speed_unit * flow.density;
    });
    (flows, speed_unit)
}

/// Each particle's acceleration by pressure and artificial viscosity.
pub fn forces(particles: Particles, fluid: Fluid, gpu: Option<&Gpu>, task: &Task) -> Result<Vec<[f64; 3]>> {
    let cloud = Cloud::new(particles, task)?;
    let on_gpu = gpu.map(|gpu| DeviceCloud::new(gpu, &cloud)).transpose()?;
    let (mut flows, speed_unit) = scaled_flows(&cloud, fluid);

    if fluid.viscosity > 0.0 {
        task.begin("Summing the shear")?;
        let shears = match &on_gpu {
            Some(on_gpu) => on_gpu.sum("operations/sph_shear.wgsl", &flows, 0.0, task)?,
            None => cloud.tree.sum_by_leaf(task, |leaf| cloud.shear_on_cpu(&flows, leaf))?,
        };
        flows.par_iter_mut().zip(shears).zip(&cloud.inverse_reaches).for_each(|((flow, shear), inverse_reach)| {
            let [x, y, z, divergence] = shear.map(|sum| sum.abs() / flow.density);
            let floor = BALSARA_FLOOR * flow.sound_speed * inverse_reach;
            flow.balsara = divergence / (divergence + dvec3(x, y, z).length() + floor + f64::MIN_POSITIVE);
        });
    }

    task.begin("Summing the forces")?;
    let sums = match &on_gpu {
        Some(on_gpu) => on_gpu.sum("operations/sph_forces.wgsl", &flows, fluid.viscosity, task)?,
        None => cloud.tree.sum_by_leaf(task, |leaf| cloud.forces_on_cpu(&flows, fluid.viscosity, leaf))?,
    };
    Ok(cloud.tree.scatter(&sums, speed_unit * speed_unit / cloud.length_unit))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shader_has_the_kernels_scale() {
        assert_eq!(constant("operations/sph_density.wgsl", "KERNEL_SCALE") as f32, KERNEL_SCALE as f32);
    }
}
