//! What is drawn of an obstacle: its mesh, and for each vertex the boundary particles whose pressure it shows.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::geometry::{DrawnMesh, Mesh};
use crate::model::Surface;
use crate::sims::water::bodies::Bodies;
use crate::sims::water::lattice::{Lattice, sites_in_box};

/// A mesh is subdivided until its edges are this many spacings long, so that its vertices can show the pressure.
const MAX_EDGE: f64 = 1.5;
const MAX_VERTICES: usize = 60_000;
/// A vertex shows the boundary particles within this many spacings.
const REACH: f32 = 1.5;

/// The boundary particles nearest to a vertex, and their weights, which add up to one or are all zero.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct SkinVertex {
    pub particles: [u32; 4],
    pub weights: [f32; 4],
}

pub struct Skin {
    /// The index of the body that it moves with.
    pub body: usize,
    /// Where the layout puts it, in the tank's coordinates.
    pub surface: Arc<Surface>,
    /// One for each vertex of `surface`, or none for an obstacle whose pressure is not shown.
    pub vertices: Vec<SkinVertex>,
    pub is_container: bool,
}

impl Skin {
    /// The skin of the body that has the index `body`. It shows the pressure if that body has a name.
    pub fn new(mut drawn: DrawnMesh, body: usize, bodies: &Bodies, lattice: &Lattice) -> Self {
        let mut vertices = Vec::new();
        if bodies.list[body].name.is_some() {
            drawn.subdivide(MAX_EDGE * lattice.spacing, MAX_VERTICES);
            vertices = nearest_particles(&drawn.mesh, body, bodies, lattice.spacing as f32);
        }
        Self { body, surface: Arc::new(Surface::from_drawn(drawn)), vertices, is_container: false }
    }

    /// The skin of a container, with its triangles turned to face the water.
    pub fn of_container(mut drawn: DrawnMesh, body: usize, bodies: &Bodies, lattice: &Lattice) -> Self {
        let mesh = &mut drawn.mesh;
        let faces_water = |triangle: [u32; 3]| {
            let middle = mesh.corners(triangle).into_iter().sum::<glam::DVec3>().as_vec3() / 3.0;
            let normal = mesh.area_vector(triangle).as_vec3();
            bodies.fixed_field.sample(middle).is_none_or(|(_, gradient)| gradient.dot(normal) >= 0.0)
        };
        let turned = |&[a, b, c]: &[u32; 3]| if faces_water([a, b, c]) { [a, b, c] } else { [a, c, b] };
        mesh.triangles = mesh.triangles.iter().map(turned).collect();
        Self { is_container: true, ..Self::new(drawn, body, bodies, lattice) }
    }
}

fn nearest_particles(mesh: &Mesh, body: usize, bodies: &Bodies, spacing: f32) -> Vec<SkinVertex> {
    let centre = bodies.list[body].spec.start_centre;
    let site_of = |position: Vec3| (position / spacing).floor().as_ivec3();
    let position_of = |index: usize| centre + bodies.boundary[index].offset;
    let by_site: FxHashMap<IVec3, usize> =
        bodies.particles_of(body).map(|index| (site_of(position_of(index)), index)).collect();

    let nearest_to = |vertex: Vec3| {
        let around = sites_in_box(UVec3::ZERO, UVec3::splat(3)).map(|site| site_of(vertex) + site.as_ivec3() - 1);
        let weighted =
            |&index: &usize| ((REACH - position_of(index).distance(vertex) / spacing).max(0.0).powi(2), index);
        let mut found: Vec<(f32, usize)> = around.filter_map(|site| by_site.get(&site)).map(weighted).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.resize(4, (0.0, 0));

        let total = found.iter().map(|(weight, _)| weight).sum::<f32>().max(f32::MIN_POSITIVE);
        SkinVertex {
            particles: std::array::from_fn(|rank| found[rank].1 as u32),
            weights: std::array::from_fn(|rank| found[rank].0 / total),
        }
    };
    mesh.positions.par_iter().map(|vertex| nearest_to(vertex.as_vec3())).collect()
}
