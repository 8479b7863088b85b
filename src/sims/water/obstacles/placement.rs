//! Reads the obstacles' meshes and places them in the tank, as the parameters and the layout say.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3, EulerRot, dvec3};

use crate::columns::Mapping;
use crate::formats::model;
use crate::geometry::{Mesh, RepairOptions, RepairedMesh, Shape, shell_triangles};
use crate::model::shared_params::AS_STORED;
use crate::model::{Params, Scene, Task, unknown_name};
use crate::sims::water::lattice::Lattice;
use crate::sims::water::layout::{Body, Layout, Obstacle, Size};
use crate::sims::water::params::{
    OBSTACLE, OBSTACLE_BODY, OBSTACLE_PITCH, OBSTACLE_ROLL, OBSTACLE_SCALE, OBSTACLE_TURN, OBSTACLE_X, OBSTACLE_Y,
    OBSTACLE_Z,
};

/// The fractions of the tank's length, height and width that a fitted obstacle may take.
const FIT_FRACTIONS: DVec3 = dvec3(0.3, 0.6, 0.7);
/// A built-in shape is meshed with about this many vertices.
const SHAPE_VERTICES: usize = 9000;
/// A flat mesh counts as this thick when it is stretched, which avoids a division by zero.
const MIN_EXTENT: f64 = 1e-9;

/// The obstacles' meshes, in the tank's coordinates.
#[derive(Default)]
pub struct PlacedMeshes {
    pub meshes: Vec<(Mesh, Body)>,
    /// A hash of the files that were read.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
}

impl PlacedMeshes {
    /// Loads the obstacle of the scene's input or parameters, and then those of the layout.
    pub fn load(scene: &Scene, layout: &Layout, lattice: &Lattice, task: &Task) -> Result<Self> {
        let mut placed = Self::default();
        let is_as_stored = scene.params.get(AS_STORED);
        let repairs = if is_as_stored {
            RepairOptions { crack_tolerance: 0.0, ..RepairOptions::DEFAULT }
        } else {
            RepairOptions::DEFAULT
        };

        let mesh_to_fit = match &scene.input {
            Some(path) => Some(placed.read_file(path, repairs, task)?),
            None => scene.params.get(OBSTACLE).shape().map(mesh_of_shape).transpose()?,
        };
        if let Some(mesh) = mesh_to_fit {
            let mesh = place_by_params(mesh, &scene.params, lattice.tank_size().as_dvec3());
            placed.meshes.push((mesh, scene.params.get(OBSTACLE_BODY)));
        }

        for obstacle in &layout.obstacles {
            let mesh = if let Some(path) = &obstacle.file {
                placed.read_file(path, repairs, task)?
            } else {
                let name = obstacle.shape.as_deref().unwrap_or_default();
                mesh_of_shape(Shape::named(name).ok_or_else(|| unknown_name("shape", name, &Shape::NAMES))?)?
            };
            placed.meshes.push((place_by_layout(mesh, obstacle), obstacle.body));
        }
        Ok(placed)
    }

    /// Reads a mesh, scaled to lie within the unit ball, and takes in the file's fingerprint and warnings.
    fn read_file(&mut self, path: &Path, repairs: RepairOptions, task: &Task) -> Result<Mesh> {
        task.begin("Reading the obstacle")?;
        let polygons = model::read(path, &Mapping::default(), &task.progress())?;
        ensure!(!polygons.arities.is_empty(), "{} has only points; an obstacle needs faces", path.display());
        self.warnings.extend(polygons.warnings.iter().cloned());

        let repaired = RepairedMesh::new(polygons, repairs).with_context(|| path.display().to_string())?;
        self.fingerprint = self.fingerprint.rotate_left(1) ^ repaired.fingerprint;
        Ok(repaired.mesh)
    }
}

/// The mesh of a built-in shape, scaled to lie within the unit ball.
fn mesh_of_shape(shape: Shape) -> Result<Mesh> {
    Ok(RepairedMesh::new(shape.mesh(SHAPE_VERTICES).into(), RepairOptions::DEFAULT)?.mesh)
}

/// Joins the meshes into one, and says of each of its triangles whether it belongs to a shell.
pub fn merge(meshes: Vec<(Mesh, Body)>, scene: &Scene, lattice: &Lattice) -> (Mesh, Vec<bool>) {
    // Format 1 took every mesh for a solid.
    let detects_shells = !scene.params.get(AS_STORED);
    let mut merged = Mesh::default();
    let mut is_shell = Vec::new();
    for (mesh, body) in meshes {
        is_shell.extend(match body {
            Body::Auto if detects_shells => shell_triangles(&mesh, |rim| is_closed_by_a_wall(rim, lattice)),
            Body::Auto | Body::Solid => vec![false; mesh.triangles.len()],
            Body::Shell => vec![true; mesh.triangles.len()],
        });
        merged.append(mesh);
    }
    (merged, is_shell)
}

/// Whether one wall of the tank, or its floor, closes off an opening with this `rim`. The lid does not count.
fn is_closed_by_a_wall(rim: &[DVec3], lattice: &Lattice) -> bool {
    const VERTICAL_AXIS: usize = 1;
    (0..3).any(|axis| {
        let in_sites = || rim.iter().map(|point| point[axis] / lattice.spacing);
        let is_on_low_wall = in_sites().all(|site| site < 1.0);
        let is_on_high_wall = in_sites().all(|site| site > lattice.tank_sites[axis] - 1.0);
        is_on_low_wall || (is_on_high_wall && axis != VERTICAL_AXIS)
    })
}

/// Fits `mesh` to the tank and places it. It is fitted before it turns, so that turning does not resize it.
fn place_by_params(mut mesh: Mesh, params: &Params, tank_size: DVec3) -> Mesh {
    let upright = rotation([params.get(OBSTACLE_PITCH), 0.0, params.get(OBSTACLE_ROLL)]);
    mesh.map_positions(|position| upright * position);

    let [low, high] = mesh.bounding_box();
    let scale = params.get(OBSTACLE_SCALE) * (FIT_FRACTIONS * tank_size / (high - low)).min_element();
    let turn = rotation([0.0, params.get(OBSTACLE_TURN), 0.0]);
    mesh.map_positions(|position| turn * (scale * position));

    with_base_at(mesh, tank_size * dvec3(params.get(OBSTACLE_X), params.get(OBSTACLE_Y), params.get(OBSTACLE_Z)))
}

/// Gives `mesh` the size, rotation and position of a layout's `obstacle`.
fn place_by_layout(mut mesh: Mesh, obstacle: &Obstacle) -> Mesh {
    let [low, high] = mesh.bounding_box();
    let scale = match obstacle.size {
        Size::LongestSide(side) => DVec3::splat(side / (high - low).max_element()),
        Size::Sides(sides) => DVec3::from_array(sides) / (high - low).max(DVec3::splat(MIN_EXTENT)),
    };
    let turn = rotation(obstacle.rotation);
    mesh.map_positions(|position| turn * (scale * position));
    with_base_at(mesh, obstacle.position.into())
}

/// The rotation by `degrees` about x, y and z, applied in the order z, x, y.
fn rotation(degrees: [f64; 3]) -> DQuat {
    let [x, y, z] = degrees.map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, y, x, z)
}

/// Moves `mesh` so that the middle of its base is at `position`.
fn with_base_at(mut mesh: Mesh, position: DVec3) -> Mesh {
    let [low, high] = mesh.bounding_box();
    let base = low.midpoint(high).with_y(low.y);
    mesh.map_positions(|point| point + position - base);
    mesh
}
