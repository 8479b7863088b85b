//! Obstacles as the solver sees them: one signed distance field, and fixed boundary particles just under its surface.
//!
//! The boundary particles carry the pressure, and the field only stops the water that they let through.
//! Mirroring the water across the field's tangent plane instead would make still water churn.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{UVec3, Vec3};

use super::placement::{self, PlacedMeshes};
use crate::geometry::{DistanceField, Faces, Passage, find_sealed_passage};
use crate::memory::check_headroom;
use crate::model::{Bounds, Cancelled, Scene, Surface, Task, format_number, format_rough_count};
use crate::numerics::Threads;
use crate::numerics::cell_sort::CellSort;
use crate::sims::water::lattice::{Dimensions, Lattice, sites_in_box};
use crate::sims::water::layout::Layout;
use crate::sims::water::particle::Neighbour;

/// Water particles keep this many spacings from a wall or an obstacle.
pub const WALL_MARGIN: f32 = 0.1;
/// A particle that would end up closer to an obstacle than this fraction of the wall margin stays where it was.
pub const MIN_CLEARANCE: f32 = 0.2;
/// Boundary particles fill this many spacings under the surface: a little more than the kernel reaches.
const BOUNDARY_THICKNESS: f32 = 3.0;
/// The distance field reaches this many spacings beyond the meshes.
const FIELD_PADDING: f32 = BOUNDARY_THICKNESS + 1.0;
/// The field has two cells to a spacing, or down to one where that would make more nodes than this.
const TARGET_NODES: f32 = 2e6;
const MAX_NODES: f32 = 2e8;
/// The memory that a node of the distance field takes at the peak of baking.
const BYTES_PER_NODE: f64 = 16.0;
/// A passage is resolved by this many spacings: one for the thickening of each side, and three for the water.
const SPACINGS_ACROSS_PASSAGE: f32 = 5.0;

/// The obstacles' boundary particles. They never move, so they are sorted once.
pub struct Boundary {
    /// The boundary particles in order of cell.
    pub particles: Vec<Neighbour>,
    pub sort: CellSort,
}

#[derive(Default)]
pub struct Obstacles {
    pub field: DistanceField,
    /// `None` if there are no boundary particles.
    pub boundary: Option<Boundary>,
    /// All the meshes as one surface, for drawing.
    pub surface: Option<Arc<Surface>>,
    /// A hash of the files that were read.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
}

impl Obstacles {
    pub fn new(scene: &Scene, layout: &Layout, lattice: &Lattice, task: &Task) -> Result<Self> {
        let PlacedMeshes { meshes, fingerprint, warnings } = PlacedMeshes::load(scene, layout, lattice, task)?;
        let mut obstacles = Self { fingerprint, warnings, ..Self::default() };
        if meshes.is_empty() {
            return Ok(obstacles);
        }

        task.begin("Baking the obstacle")?;
        let (mesh, is_shell) = placement::merge(meshes, scene, lattice);
        let corners = |&triangle: &[u32; 3]| mesh.corners(triangle).map(|corner| corner.as_vec3());
        let triangles: Vec<_> = mesh.triangles.iter().map(corners).collect();
        let faces = Faces { triangles: &triangles, is_shell: &is_shell };
        let extent = mesh.bounding_box().map(|corner| corner.as_vec3());
        obstacles.bake(faces, extent, lattice, task)?;

        let has_users_obstacles = scene.input.is_some() || !layout.obstacles.is_empty();
        if has_users_obstacles {
            task.begin("Looking for narrow gaps")?;
            obstacles.warn_of_thickening(lattice);
            let requested_tank_size = Dimensions::new(scene, layout).tank_size.as_vec3();
            obstacles.warn_of_sealed_gap(faces, extent, lattice, requested_tank_size, scene.size);
        }
        obstacles.surface = Some(Arc::new(Surface::from_mesh(&mesh)));
        Ok(obstacles)
    }

    /// Makes the distance field and the boundary particles of `faces`, which lie between `low` and `high`.
    fn bake(&mut self, faces: Faces, [low, high]: [Vec3; 2], lattice: &Lattice, task: &Task) -> Result<()> {
        let spacing = lattice.spacing as f32;
        let low = low.max(Vec3::ZERO) - FIELD_PADDING * spacing;
        let high = high.min(lattice.tank_size()) + FIELD_PADDING * spacing;
        if low.cmpge(high).any() {
            self.warnings.push("the obstacle stands outside the tank".to_owned());
            return Ok(());
        }

        let volume = (high - low).element_product();
        let cell_size = libm::cbrtf(volume / TARGET_NODES).clamp(spacing / 2.0, spacing);
        let nodes = volume / (cell_size * cell_size * cell_size);
        ensure!(
            nodes <= MAX_NODES,
            "the obstacles are too large for particles this small; lower the size or shrink them"
        );
        let bytes = f64::from(nodes) * BYTES_PER_NODE;
        check_headroom("the obstacles' distance field", bytes, "lower the size or shrink them")?;

        self.field =
            DistanceField::bake(faces, [low, high], cell_size, spacing, &|| task.is_cancelled()).ok_or(Cancelled)?;
        self.boundary = sample_boundary(&self.field, [low, high], lattice);
        Ok(())
    }

    fn warn_of_thickening(&mut self, lattice: &Lattice) {
        let thickness = format_number((2.0 * lattice.spacing as f32).into());
        if self.field.has_hollows {
            self.warnings.push(format!(
                "an obstacle's surface has an opening, so it is a hollow shell with walls {thickness} m thick; \
                 to fill it, set its body or obstacle_body to \"solid\""
            ));
        } else if self.field.is_thickened {
            self.warnings.push(format!("thin parts of the obstacles were thickened by {thickness} m, two spacings"));
        }
    }

    /// Warns of the first gap that the meshes have but no particle fits through, with a `size` that would open it.
    fn warn_of_sealed_gap(
        &mut self,
        faces: Faces,
        [low, high]: [Vec3; 2],
        lattice: &Lattice,
        requested_tank_size: Vec3,
        size: u64,
    ) {
        let spacing = lattice.spacing as f32;
        let low = (low - FIELD_PADDING * spacing).max(Vec3::ZERO);
        let high = (high + FIELD_PADDING * spacing).min(requested_tank_size).min(lattice.tank_size());
        let is_open = |site: UVec3| site.cmplt(lattice.tank_sites.as_uvec3()).all() && self.is_open(lattice, site);
        let Some(Passage { position, width }) = find_sealed_passage(faces, &self.field, [low, high], spacing, &is_open)
        else {
            return;
        };

        let position = position.to_array().map(|coordinate| format!("{coordinate:.3}")).join(", ");
        let needed = format_rough_count(size as f64 * f64::from(SPACINGS_ACROSS_PASSAGE * spacing / width).powi(3));
        self.warnings.push(format!(
            "a gap about {width:.3} m wide at {position} is sealed, since particles are {spacing:.3} m apart; \
             a size of {needed} would resolve it"
        ));
    }

    /// Whether water can stand at a site of the lattice.
    pub fn is_open(&self, lattice: &Lattice, site: UVec3) -> bool {
        self.field.distance(lattice.centre_of(site)) > WALL_MARGIN * lattice.spacing as f32
    }

    /// The tank's sites at which water can stand, between two corners or up to half a spacing outside them.
    pub fn open_sites(&self, lattice: &Lattice, [low, high]: [Vec3; 2]) -> impl Iterator<Item = UVec3> {
        let spacing = lattice.spacing as f32;
        let first = (low / spacing).as_uvec3();
        let end = (high / spacing + 1.0).as_uvec3().min(lattice.tank_sites.as_uvec3());
        sites_in_box(first, end).filter(|&site| self.is_open(lattice, site))
    }

    /// The water's sites that no obstacle takes, each with the height in metres of the surface above it.
    pub fn open_water_sites(&self, lattice: &Lattice) -> impl Iterator<Item = (UVec3, f32)> {
        lattice.water_sites().filter(|(site, _)| self.is_open(lattice, *site))
    }

    /// The boundary particles in order of cell.
    pub fn boundary_particles(&self) -> &[Neighbour] {
        self.boundary.as_ref().map_or(&[], |boundary| &boundary.particles)
    }

    /// The box round the boundary particles. It is inside out if there are none.
    pub fn boundary_bounds(&self) -> Bounds {
        Bounds::around(&self.boundary_particles().iter().map(|particle| particle.position).collect::<Vec<_>>())
    }

    /// Projects a particle that drifted `from` one position `to` another out to `margin` from the obstacles, and
    /// removes its inward velocity. Returns its position, after `clamp_to_tank`, and its velocity.
    ///
    /// `water/density.wgsl` does the same on the GPU.
    #[inline(always)]
    pub fn project_out(
        &self,
        from: Vec3,
        to: Vec3,
        velocity: Vec3,
        margin: f32,
        clamp_to_tank: impl Fn(Vec3) -> Vec3,
    ) -> (Vec3, Vec3) {
        let (distance, gradient) = match self.field.sample(to) {
            Some((distance, gradient)) if distance < margin => (distance, gradient),
            _ => return (to, velocity),
        };
        let normal = gradient.normalize_or_zero();
        let projected = clamp_to_tank(to + (margin - distance) * normal);
        // In a wedge, moving out of one side moves into the other.
        if self.field.distance(projected) < MIN_CLEARANCE * margin {
            (from, Vec3::ZERO)
        } else {
            (projected, velocity - velocity.dot(normal).min(0.0) * normal)
        }
    }
}

/// Puts a boundary particle at each site between `low` and `high` that lies just under the surface of `field`.
fn sample_boundary(field: &DistanceField, [low, high]: [Vec3; 2], lattice: &Lattice) -> Option<Boundary> {
    let spacing = lattice.spacing as f32;
    let layer = -BOUNDARY_THICKNESS * spacing..=WALL_MARGIN * spacing;
    let first = (low / spacing).as_uvec3();
    let end = (high / spacing).as_uvec3().min(lattice.tank_sites.as_uvec3());
    let positions_and_ids: Vec<_> = sites_in_box(first, end)
        .map(|site| lattice.centre_of(site))
        .filter(|&centre| layer.contains(&field.distance(centre)))
        .zip(0..)
        .collect();
    if positions_and_ids.is_empty() {
        return None;
    }

    let mut sort = CellSort::new(lattice.neighbour_grid(), positions_and_ids.len());
    let mut particles = vec![Neighbour::default(); positions_and_ids.len()];
    let at_rest = |&(position, _): &(Vec3, u32)| Neighbour { position, ..Neighbour::default() };
    sort.sort(Threads::Pool, &positions_and_ids, |point| *point, &mut particles, at_rest);
    Some(Boundary { particles, sort })
}
