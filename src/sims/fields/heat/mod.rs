//! The heat equation in a solid, a sheet or a surface, by backward Euler steps. Any step length is stable.
//!
//! A scene is first read as a `Problem`. A surface with nothing but diffusion and held regions is stepped by
//! `surface_scheme`. Anything else becomes a `Body`, from `solid` or `sheet`, which `conduction` steps.

mod addition;
mod additions;
mod body;
mod conduction;
mod description;
mod initial;
mod layout;
mod params;
mod place;
mod problem;
mod properties;
mod sheet;
mod solid;
mod surface;
mod surface_scheme;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod thermal_tests;
mod timing;
pub(super) mod validate;
pub(super) mod validate_solids;

use anyhow::Result;

use self::params::{BODY, Body, CELLS, GROWING_STEPS, INITIAL, PARAMS, STEADY, THICKNESS};
use self::problem::Problem;
use self::properties::Properties;
use super::declaration::{self, COMMON_INFO, simulation};
use super::evolving::EvolvingField;
use super::load;
use super::params::FORMAT_1;
use crate::model::{LayoutTable, ParamSpec, Scene, SimulationInfo, Task};

/// The fraction of its initial error that a step's Chebyshev iterations may leave.
const TOLERANCE: f64 = 1e-6;
/// The peak of a surface comes while the tufted cover and the Laplacian exist together.
const BYTES_PER_VERTEX: f64 = 1100.0;

static INFO: SimulationInfo = SimulationInfo {
    name: "heat",
    takes_layout: true,
    input_role: "as a part or a surface to heat",
    params: &PARAMS,
    format_1_params: &[FORMAT_1[0], FORMAT_1[1], FORMAT_1[2], (GROWING_STEPS.key(), "false"), (BODY.key(), "surface")],
    tools: &additions::TOOLS,
    ..COMMON_INFO
};

simulation!(Heat, INFO, bytes_per_vertex, build, {
    fn layout_params(&self, layout: &LayoutTable) -> Vec<ParamSpec> {
        layout::layout_params(layout)
    }

    /// The layout goes with the model, so spots have to give the small scene something to do.
    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        declaration::shrink(scene)?;
        [(INITIAL.key(), "spots"), (STEADY.key(), "false"), (CELLS.key(), "auto")]
            .into_iter()
            .try_for_each(|(key, text)| scene.set(key, text))?;
        // A steady state may have done without a heat capacity.
        if Properties::of(&scene.params).is_err() {
            scene.set(params::MATERIAL.key(), "steel")?;
        }
        Ok(())
    }
});

/// A built-in solid has about as many cells as vertices, and as many again from grading.
fn bytes_per_vertex(scene: &Scene) -> f64 {
    let params = &scene.params;
    let are_real = Properties::of(params).is_ok_and(Properties::are_real);
    let may_be_solid = params.get(BODY) == Body::Solid
        || (params.get(BODY) == Body::Auto && are_real && params.get(THICKNESS).is_none());
    BYTES_PER_VERTEX + if may_be_solid { 2.0 * solid::BYTES_PER_CELL } else { 0.0 }
}

fn build(scene: &Scene, task: &Task) -> Result<EvolvingField> {
    build_with_tolerance(scene, TOLERANCE, task)
}

fn build_with_tolerance(scene: &Scene, tolerance: f64, task: &Task) -> Result<EvolvingField> {
    let repaired = load::load(scene, task)?;
    match Problem::new(scene, &repaired)? {
        (problem, Some(closed)) => solid::build(&problem, closed, repaired, task),
        (problem, None) => surface::build(&problem, repaired, tolerance, task),
    }
}
