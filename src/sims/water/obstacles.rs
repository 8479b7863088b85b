//! Obstacles: meshes placed in the tank, baked into one distance field and lined with fixed particles.
//!
//! The fixed particles carry the pressure, and the field only stops what they let through.
//! Mirroring across the field's tangent plane instead would make still water churn.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3, EulerRot, Vec3, dvec3};

use super::clusters::Neighbour;
use super::constants::{WALL_MARGIN, neighbour_grid};
use super::layout::{Lattice, Layout, Size, sites};
use super::params::{
    OBSTACLE, OBSTACLE_PITCH, OBSTACLE_ROLL, OBSTACLE_SCALE, OBSTACLE_TURN, OBSTACLE_X, OBSTACLE_Y, OBSTACLE_Z,
};
use crate::columns::Mapping;
use crate::formats::model;
use crate::geometry::{DistanceField, Mended, Mending, Mesh, Shape};
use crate::memory::check_room;
use crate::model::{Bounds, Cancelled, Scene, Surface, Task, unknown_name};
use crate::numerics::Threads;
use crate::numerics::cell_sort::CellSort;

/// The shares of the tank's length, height and width that a fitted obstacle may take.
const FIT: DVec3 = dvec3(0.3, 0.6, 0.7);
const SHAPE_VERTICES: usize = 9000;
/// Fixed particles fill this many spacings under the surface: a little more than the kernel reaches.
const LINING: f32 = 3.0;
/// The field has two cells to a spacing, or down to one where that would make more nodes than this.
const FINE_NODES: f32 = 2e6;
const MOST_NODES: f32 = 2e8;
/// The peak while the distance field is baked.
const BYTES_PER_NODE: f64 = 16.0;
/// A particle that would end up closer than this share of the margin stays where it was.
pub const LEAST_CLEARANCE: f32 = 0.2;

#[derive(Default)]
pub struct Obstacles {
    pub field: DistanceField,
    /// The fixed particles in order of cell, and that order. `None` where there are none.
    pub lining: Option<(Vec<Neighbour>, CellSort)>,
    pub surface: Option<Arc<Surface>>,
    /// A hash of the files that were read.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
}

impl Obstacles {
    pub fn new(scene: &Scene, layout: &Layout, lattice: &Lattice, task: &Task) -> Result<Self> {
        let mut obstacles = Self::default();
        let mut all = Mesh::default();
        let shape = Some(scene.params.get(&OBSTACLE).to_string()).filter(|shape| shape != "none");
        if let Some(mesh) = obstacles.load(scene.input.as_deref(), shape.as_deref(), task)? {
            all.append(fitted(mesh, scene, lattice.tank_size().as_dvec3()));
        }
        for placed in &layout.obstacles {
            let mut mesh = obstacles.load(placed.file.as_deref(), placed.shape.as_deref(), task)?.unwrap_or_default();
            let [low, high] = mesh.extent();
            let stretch = match placed.size {
                Size::Longest(side) => DVec3::splat(side / (high - low).max_element()),
                Size::Sides(sides) => DVec3::from_array(sides) / (high - low).max(DVec3::splat(1e-9)),
            };
            mesh.map_positions(|position| rotation(placed.rotation) * (stretch * position));
            all.append(stood_at(mesh, placed.position.into()));
        }
        if !all.triangles.is_empty() {
            task.begin("Baking the obstacle")?;
            obstacles.bake(&all, lattice, task)?;
            obstacles.surface = Some(Arc::new(Surface::of(&all)));
        }
        Ok(obstacles)
    }

    /// The mesh of a file, or else of a shape, within the unit ball.
    fn load(&mut self, file: Option<&Path>, shape: Option<&str>, task: &Task) -> Result<Option<Mesh>> {
        let mended = match (file, shape) {
            (Some(path), _) => {
                task.begin("Reading the obstacle")?;
                let polygons = model::read(path, &Mapping::default(), &task.progress())?;
                ensure!(!polygons.arities.is_empty(), "{} has only points; an obstacle needs faces", path.display());

                self.warnings.extend(polygons.warnings.iter().cloned());
                let mended = Mended::new(polygons, Mending::USUAL).with_context(|| path.display().to_string())?;
                self.fingerprint = self.fingerprint.rotate_left(1) ^ mended.fingerprint;
                mended
            }
            (None, Some(name)) => {
                let shape = Shape::named(name).ok_or_else(|| unknown_name("shape", name, &Shape::NAMES))?;
                Mended::new(shape.mesh(SHAPE_VERTICES).into(), Mending::USUAL)?
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(mended.mesh))
    }

    fn bake(&mut self, mesh: &Mesh, lattice: &Lattice, task: &Task) -> Result<()> {
        let (spacing, [low, high]) = (lattice.spacing as f32, mesh.extent().map(|corner| corner.as_vec3()));
        let room = (LINING + 1.0) * spacing;
        let (low, high) = (low.max(Vec3::ZERO) - room, high.min(lattice.tank_size()) + room);
        if low.cmpge(high).any() {
            self.warnings.push("the obstacle stands outside the tank".to_owned());
            return Ok(());
        }
        let volume = (high - low).element_product();
        let cell = libm::cbrtf(volume / FINE_NODES).clamp(spacing / 2.0, spacing);
        ensure!(
            volume / (cell * cell * cell) <= MOST_NODES,
            "the obstacles are too large for particles this small; lower the size or shrink them"
        );
        let nodes = f64::from(volume / (cell * cell * cell));
        check_room("the obstacles' distance field", nodes * BYTES_PER_NODE, "lower the size or shrink them")?;
        let triangles: Vec<_> =
            mesh.triangles.iter().map(|&triangle| mesh.corners(triangle).map(|corner| corner.as_vec3())).collect();
        self.field =
            DistanceField::bake(&triangles, [low, high], cell, spacing, &|| task.is_cancelled()).ok_or(Cancelled)?;

        let lined = -LINING * spacing..=WALL_MARGIN * spacing;
        let sites = sites((low / spacing).as_uvec3(), (high / spacing).as_uvec3().min(lattice.tank.as_uvec3()));
        let fixed: Vec<_> = sites
            .map(|site| lattice.centre_of(site))
            .filter(|&centre| lined.contains(&self.field.distance(centre)))
            .zip(0..)
            .collect();
        if !fixed.is_empty() {
            let (mut sort, mut sorted) =
                (CellSort::new(neighbour_grid(lattice), fixed.len()), vec![Neighbour::default(); fixed.len()]);
            sort.sort(
                Threads::Pool,
                &fixed,
                |point| *point,
                &mut sorted,
                |&(position, _)| Neighbour { position, ..Neighbour::default() },
            );
            self.lining = Some((sorted, sort));
        }
        Ok(())
    }

    pub fn fixed_particles(&self) -> &[Neighbour] {
        self.lining.as_ref().map_or(&[], |(particles, _)| particles)
    }

    /// The box round the fixed particles. It is inside out where there are none.
    pub fn lining_bounds(&self) -> Bounds {
        Bounds::around(&self.fixed_particles().iter().map(|fixed| fixed.position).collect::<Vec<_>>())
    }

    /// Moves a particle that drifted `from` one place `to` another out to `margin`, and takes its inward velocity.
    /// `within_walls` is applied afterwards. `water/density.wgsl` is the twin.
    #[inline(always)]
    pub fn keep_out(
        &self,
        from: Vec3,
        to: Vec3,
        velocity: Vec3,
        margin: f32,
        within_walls: impl Fn(Vec3) -> Vec3,
    ) -> (Vec3, Vec3) {
        let Some((distance, gradient)) = self.field.sample(to).filter(|(distance, _)| *distance < margin) else {
            return (to, velocity);
        };
        let normal = gradient.normalize_or_zero();
        let moved = within_walls(to + (margin - distance) * normal);
        // In a wedge, moving out of one side moves into the other.
        if self.field.distance(moved) < LEAST_CLEARANCE * margin {
            (from, Vec3::ZERO)
        } else {
            (moved, velocity - velocity.dot(normal).min(0.0) * normal)
        }
    }
}

fn rotation(degrees: [f64; 3]) -> DQuat {
    let [x, y, z] = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, y, x, z)
}

/// `mesh` with the middle of its base at `position`.
fn stood_at(mut mesh: Mesh, position: DVec3) -> Mesh {
    let [low, high] = mesh.extent();
    mesh.map_positions(|point| point + position - low.midpoint(high).with_y(low.y));
    mesh
}

/// The obstacle that the parameters place. It is fitted before it turns, so that turning does not resize it.
fn fitted(mut mesh: Mesh, scene: &Scene, tank: DVec3) -> Mesh {
    let number = |spec| scene.params.number(spec);
    let upright = rotation([number(&OBSTACLE_PITCH), 0.0, number(&OBSTACLE_ROLL)]);
    mesh.map_positions(|position| upright * position);
    let [low, high] = mesh.extent();
    let scale = number(&OBSTACLE_SCALE) * (FIT * tank / (high - low)).min_element();
    let turn = rotation([0.0, number(&OBSTACLE_TURN), 0.0]);
    mesh.map_positions(|position| turn * (scale * position));
    stood_at(mesh, tank * dvec3(number(&OBSTACLE_X), number(&OBSTACLE_Y), number(&OBSTACLE_Z)))
}
