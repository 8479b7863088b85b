//! Reads the meshes of obstacles and of shaped water, and places them in the tank.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DQuat, DVec3, EulerRot, dvec3};

use super::layout::{MeshKeys, MeshSource, Size};
use super::params::{
    OBSTACLE, OBSTACLE_OWN_PLACE, OBSTACLE_PITCH, OBSTACLE_ROLL, OBSTACLE_SCALE, OBSTACLE_TURN, OBSTACLE_UNIT,
    OBSTACLE_X, OBSTACLE_Y, OBSTACLE_Z,
};
use super::shapes::{self, SHAPE_VERTICES};
use crate::columns::Mapping;
use crate::formats::model;
use crate::geometry::{Mesh, Paintwork, RepairOptions, RepairedMesh};
use crate::model::shared_params::AS_STORED;
use crate::model::{Params, Scene, Task, format_number};

/// The fractions of the tank's length, height and width that a fitted obstacle may take.
const FIT_FRACTIONS: DVec3 = dvec3(0.3, 0.6, 0.7);
/// A flat mesh counts as this thick when it is stretched, which avoids a division by zero.
const MIN_EXTENT: f64 = 1e-9;

/// A mesh in the tank's coordinates, with the materials of its file.
pub struct LoadedMesh {
    pub mesh: Mesh,
    pub paintwork: Option<Paintwork>,
}

/// Loads one scene's meshes, and keeps account of the files that it has read.
pub struct MeshLoader<'a> {
    task: &'a Task,
    repairs: RepairOptions,
    /// A hash of the files that were read.
    pub fingerprint: u64,
    pub warnings: Vec<String>,
}

impl<'a> MeshLoader<'a> {
    pub fn new(scene: &Scene, task: &'a Task) -> Self {
        let repairs = if scene.params.get(AS_STORED) {
            RepairOptions { crack_tolerance: 0.0, ..RepairOptions::DEFAULT }
        } else {
            RepairOptions::DEFAULT
        };
        Self { task, repairs, fingerprint: 0, warnings: Vec::new() }
    }

    /// The mesh that a layout's `keys` describe, in the tank's coordinates.
    pub fn load(&mut self, keys: MeshKeys, label: &str) -> Result<LoadedMesh> {
        let repaired = match keys.source(label)? {
            MeshSource::File(path) => self.read_file(path)?,
            MeshSource::Shape(name) => repair_shape(shapes::named(name)?)?,
        };

        let paintwork = repaired.paintwork();
        let RepairedMesh { mut mesh, centre, scale, .. } = repaired;
        let [low, high] = mesh.bounding_box();
        let turn = rotation(keys.rotation);
        let metres = keys.unit.map_or(1.0, |unit| unit.in_metres());
        match keys.size {
            Some(Size::LongestSide(side)) => {
                let scale = DVec3::splat(side / (high - low).max_element());
                mesh.map_positions(|position| turn * (scale * position));
            }
            Some(Size::Sides(sides)) => {
                let scale = DVec3::from_array(sides) / (high - low).max(DVec3::splat(MIN_EXTENT));
                mesh.map_positions(|position| turn * (scale * position));
            }
            None => mesh.map_positions(|position| turn * (metres * (centre + scale * position))),
        }
        if let Some(position) = keys.position {
            mesh = with_base_at(mesh, position.into());
        }
        Ok(LoadedMesh { mesh, paintwork })
    }

    /// The obstacle of the scene's input or parameters, if there is one, in the tank's coordinates.
    pub fn load_by_params(&mut self, scene: &Scene, tank_size: DVec3) -> Result<Option<LoadedMesh>> {
        let params = &scene.params;
        let repaired = match (&scene.input, params.get(OBSTACLE).shape()) {
            (Some(path), _) if let Some(unit) = params.get(OBSTACLE_UNIT).length_unit() => {
                let rotation = [params.get(OBSTACLE_PITCH), params.get(OBSTACLE_TURN), params.get(OBSTACLE_ROLL)];
                let position = (!params.get(OBSTACLE_OWN_PLACE)).then(|| base_position(params, tank_size).to_array());
                let keys = MeshKeys { shape: None, file: Some(path), position, size: None, unit: Some(unit), rotation };
                return self.load(keys, "the obstacle").map(Some);
            }
            (Some(path), _) => self.read_file(path)?,
            (None, Some(shape)) => repair_shape(shape.mesh(SHAPE_VERTICES))?,
            (None, None) => return Ok(None),
        };
        let paintwork = repaired.paintwork();
        Ok(Some(LoadedMesh { mesh: fit_by_params(repaired.mesh, params, tank_size), paintwork }))
    }

    fn read_file(&mut self, path: &Path) -> Result<RepairedMesh> {
        self.task.begin("Reading the mesh")?;
        let polygons = model::read(path, &Mapping::default(), &self.task.progress())?;
        ensure!(!polygons.arities.is_empty(), "{} has only points; an obstacle needs faces", path.display());
        self.warnings.extend(polygons.warnings.iter().cloned());

        let repaired = RepairedMesh::new(polygons, self.repairs).with_context(|| path.display().to_string())?;
        self.fingerprint = self.fingerprint.rotate_left(1) ^ repaired.fingerprint;
        Ok(repaired)
    }
}

/// A point in metres, for a message.
pub fn describe_point(point: DVec3) -> String {
    // A rotation leaves rounding errors where there were zeros.
    let is_noise = point.abs().cmplt(DVec3::splat(1e-12 * point.abs().max_element()));
    format!("[{}]", DVec3::select(is_noise, DVec3::ZERO, point).to_array().map(format_number).join(", "))
}

/// Where a mesh lies, for a message.
pub fn describe_extent(mesh: &Mesh) -> String {
    let [low, high] = mesh.bounding_box().map(describe_point);
    format!("from {low} to {high} m")
}

fn repair_shape(mesh: Mesh) -> Result<RepairedMesh> {
    RepairedMesh::new(mesh.into(), RepairOptions::DEFAULT)
}

/// Fits `mesh` to the tank and places it. It is fitted before it turns, so that turning does not resize it.
fn fit_by_params(mut mesh: Mesh, params: &Params, tank_size: DVec3) -> Mesh {
    let upright = rotation([params.get(OBSTACLE_PITCH), 0.0, params.get(OBSTACLE_ROLL)]);
    mesh.map_positions(|position| upright * position);

    let [low, high] = mesh.bounding_box();
    let scale = params.get(OBSTACLE_SCALE) * (FIT_FRACTIONS * tank_size / (high - low)).min_element();
    let turn = rotation([0.0, params.get(OBSTACLE_TURN), 0.0]);
    mesh.map_positions(|position| turn * (scale * position));

    with_base_at(mesh, base_position(params, tank_size))
}

/// Where the parameters put the middle of the obstacle's base.
fn base_position(params: &Params, tank_size: DVec3) -> DVec3 {
    tank_size * dvec3(params.get(OBSTACLE_X), params.get(OBSTACLE_Y), params.get(OBSTACLE_Z))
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
