//! Hodge decomposition: on a mesh, of a tangent field; on a cloud, its harmonic forms and circular coordinates.

mod basis;
mod calculus;
mod circular;
mod cloud;
mod diffusion_map;
mod functions;
mod mesh;
pub(super) mod validate;

use anyhow::Result;

use super::declaration::{COMMON_INFO, simulation};
use super::domain::Domain;
use super::eigensolver::EIGENSOLVER;
use super::load;
use super::one_shot::OneShot;
use super::params::{POINTS, REFINE, SHAPE, with_loading};
use crate::model::{ParamSpec, Place, Scene, SimulationInfo, Task};

/// A coarse resolution is enough, since the field that is split is smooth.
const EDGES_PER_SIDE: f64 = 30.0;

static PARAMS: [ParamSpec; 16] =
    with_loading(&[SHAPE.spec, POINTS.placed(Place::Main).spec, EIGENSOLVER.spec, REFINE.spec]);

static INFO: SimulationInfo = SimulationInfo { name: "hodge", params: &PARAMS, comparison_steps: 3, ..COMMON_INFO };

simulation!(Hodge, INFO, |_| 9500.0, build);

fn build(scene: &Scene, task: &Task) -> Result<OneShot> {
    let domain = Domain::new(load::load_refined(scene, EDGES_PER_SIDE, task)?, scene);
    if domain.is_cloud() { cloud::build(domain, scene, task) } else { mesh::build(domain, scene, task) }
}
