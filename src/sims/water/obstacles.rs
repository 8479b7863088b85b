//! Obstacles: meshes placed in the tank, baked into one distance field and lined with fixed particles.
//!
//! The fixed particles carry the pressure, and the field only stops what they let through.
//! Mirroring across the field's tangent plane instead would make still water churn.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3, EulerRot, UVec3, Vec3, dvec3};

use super::clusters::Neighbour;
use super::constants::{WALL_MARGIN, neighbour_grid};
use super::layout::{Body, Dimensions, Lattice, Layout, Size, sites};
use super::params::{
    OBSTACLE, OBSTACLE_BODY, OBSTACLE_PITCH, OBSTACLE_ROLL, OBSTACLE_SCALE, OBSTACLE_TURN, OBSTACLE_X, OBSTACLE_Y,
    OBSTACLE_Z,
};
use crate::columns::Mapping;
use crate::formats::model;
use crate::geometry::{
    DistanceField, Faces, Mended, Mending, Mesh, Passage, Shape, find_sealed_passage, shell_triangles,
};
use crate::memory::check_room;
use crate::model::{AS_STORED, Bounds, Cancelled, Scene, Surface, Task, format_number, rough_count, unknown_name};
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
        let mut placed_meshes = Vec::new();
        let shape = Some(scene.params.get(&OBSTACLE).to_string()).filter(|shape| shape != "none");
        let is_as_stored = scene.params.is_on(&AS_STORED);
        let mending = if is_as_stored { Mending { crack_tolerance: 0.0, ..Mending::USUAL } } else { Mending::USUAL };
        if let Some(mesh) = obstacles.load(scene.input.as_deref(), shape.as_deref(), mending, task)? {
            let body = [Body::Auto, Body::Solid, Body::Shell][scene.params.index(&OBSTACLE_BODY)];
            placed_meshes.push((fitted(mesh, scene, lattice.tank_size().as_dvec3()), body));
        }
        for placed in &layout.obstacles {
            let mut mesh =
                obstacles.load(placed.file.as_deref(), placed.shape.as_deref(), mending, task)?.unwrap_or_default();
            let [low, high] = mesh.extent();
            let stretch = match placed.size {
                Size::Longest(side) => DVec3::splat(side / (high - low).max_element()),
                Size::Sides(sides) => DVec3::from_array(sides) / (high - low).max(DVec3::splat(1e-9)),
            };
            mesh.map_positions(|position| rotation(placed.rotation) * (stretch * position));
            placed_meshes.push((stood_at(mesh, placed.position.into()), placed.body));
        }
        if placed_meshes.is_empty() {
            return Ok(obstacles);
        }

        task.begin("Baking the obstacle")?;
        let mut all = Mesh::default();
        let mut is_shell = Vec::new();
        for (mesh, body) in placed_meshes {
            is_shell.extend(match body {
                Body::Auto if !is_as_stored => shell_triangles(&mesh, |rim| lies_on_a_wall(rim, lattice)),
                _ => vec![matches!(body, Body::Shell); mesh.triangles.len()],
            });
            all.append(mesh);
        }
        let corners = |&triangle: &[u32; 3]| all.corners(triangle).map(|corner| corner.as_vec3());
        let triangles: Vec<_> = all.triangles.iter().map(corners).collect();
        let extent = all.extent().map(|corner| corner.as_vec3());
        let faces = Faces { triangles: &triangles, is_shell: &is_shell };
        obstacles.bake(faces, extent, lattice, task)?;
        if scene.input.is_some() || !layout.obstacles.is_empty() {
            task.begin("Looking for narrow gaps")?;
            obstacles.warn_of_rounding(
                faces,
                extent,
                lattice,
                Dimensions::new(scene, layout).tank.as_vec3(),
                scene.size,
            );
        }
        obstacles.surface = Some(Arc::new(Surface::of(&all)));
        Ok(obstacles)
    }

    /// Says what the particles' spacing has done to the user's own obstacles, in a tank that was asked to be `tank`.
    fn warn_of_rounding(&mut self, faces: Faces, [low, high]: [Vec3; 2], lattice: &Lattice, tank: Vec3, size: u64) {
        /// A passage is resolved by so many spacings: one for the thickening of each side, and three for the water.
        const SPACINGS_ACROSS: f32 = 5.0;
        let spacing = lattice.spacing as f32;
        let thickness = format_number((2.0 * spacing).into());
        if self.field.has_hollows {
            self.warnings.push(format!(
                "an obstacle's surface has an opening, so it is a hollow shell with walls {thickness} m thick; \
                 to fill it, set its body or obstacle_body to \"solid\""
            ));
        } else if self.field.is_thickened {
            self.warnings.push(format!("thin parts of the obstacles were thickened by {thickness} m, two spacings"));
        }
        let room = (LINING + 1.0) * spacing;
        let bounds = [(low - room).max(Vec3::ZERO), (high + room).min(tank).min(lattice.tank_size())];
        let is_wet = |site: UVec3| site.cmplt(lattice.tank.as_uvec3()).all() && self.leaves_wet(lattice, site);
        if let Some(Passage { position, width }) = find_sealed_passage(faces, &self.field, bounds, spacing, &is_wet) {
            let place = position.to_array().map(|coordinate| format!("{coordinate:.3}")).join(", ");
            let needed = rough_count(size as f64 * f64::from(SPACINGS_ACROSS * spacing / width).powi(3));
            self.warnings.push(format!(
                "a gap about {width:.3} m wide at {place} is sealed, since particles are {spacing:.3} m apart; \
                 a size of {needed} would resolve it"
            ));
        }
    }

    /// Whether water can stand at a site of the lattice.
    pub fn leaves_wet(&self, lattice: &Lattice, site: UVec3) -> bool {
        self.field.distance(lattice.centre_of(site)) > WALL_MARGIN * lattice.spacing as f32
    }

    /// The sites of the tank between two corners at which water can stand. Those up to half a spacing outside count too.
    pub fn open_sites(&self, lattice: &Lattice, [low, high]: [Vec3; 2]) -> impl Iterator<Item = UVec3> {
        let spacing = lattice.spacing as f32;
        let first = (low / spacing).as_uvec3();
        let end = (high / spacing + 1.0).as_uvec3().min(lattice.tank.as_uvec3());
        sites(first, end).filter(|&site| self.leaves_wet(lattice, site))
    }

    /// The mesh of a file, or else of a shape, within the unit ball.
    fn load(
        &mut self,
        file: Option<&Path>,
        shape: Option<&str>,
        mending: Mending,
        task: &Task,
    ) -> Result<Option<Mesh>> {
        let mended = match (file, shape) {
            (Some(path), _) => {
                task.begin("Reading the obstacle")?;
                let polygons = model::read(path, &Mapping::default(), &task.progress())?;
                ensure!(!polygons.arities.is_empty(), "{} has only points; an obstacle needs faces", path.display());

                self.warnings.extend(polygons.warnings.iter().cloned());
                let mended = Mended::new(polygons, mending).with_context(|| path.display().to_string())?;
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

    fn bake(&mut self, faces: Faces, [low, high]: [Vec3; 2], lattice: &Lattice, task: &Task) -> Result<()> {
        let spacing = lattice.spacing as f32;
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
        self.field =
            DistanceField::bake(faces, [low, high], cell, spacing, &|| task.is_cancelled()).ok_or(Cancelled)?;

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

/// Whether one wall of the tank, or its floor, closes off an opening with this `rim`.
fn lies_on_a_wall(rim: &[DVec3], lattice: &Lattice) -> bool {
    let all_are = |is_there: &dyn Fn(DVec3) -> bool| rim.iter().all(|&point| is_there(point / lattice.spacing));
    (0..3).any(|axis| {
        all_are(&|site| site[axis] < 1.0) || axis != 1 && all_are(&|site| site[axis] > lattice.tank[axis] - 1.0)
    })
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
