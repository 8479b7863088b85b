//! Fields on meshes and point clouds.
//!
//! All six simulations read their surface with `load`, and draw and pick it through a `Domain`. Heat, Turing and Markov
//! are stepped in time: each gives a `Scheme` to the steppers in `evolving`. Geodesic and Hodge are solved at once: each
//! gives a `Problem` to `one_shot`. Modes has steppers of its own.
//!
//! `docs/fields.md` has the methods.

mod diffusion;
mod domain;
mod evolving;
mod geodesic;
mod heat;
mod hodge;
mod load;
mod markov;
mod modes;
mod one_shot;
mod params;
mod spots;
#[cfg(test)]
mod tests;
mod turing;
mod validation;

pub use geodesic::Geodesic;
pub use heat::Heat;
pub use hodge::Hodge;
pub use markov::Markov;
pub use modes::Modes;
pub use turing::Turing;

use crate::model::SimulationInfo;

/// What the six have in common.
const INFO: SimulationInfo = SimulationInfo {
    family: "Fields",
    items: "vertices",
    item: "Vertex",
    input_extensions: crate::formats::model::EXTENSIONS,
    input_role: "as a surface or a point cloud",
    input_sets_size: true,
    input_params: &params::LOADING_KEYS,
    format_1_params: &params::FORMAT_1,
    shape_param: Some(params::SHAPE.key),
    smallest_size: 12,
    default_size: 20_000,
    default_end: 10.0,
    default_pace: 1.0,
    comparison_steps: 100,
    ..SimulationInfo::BLANK
};

/// Declares a simulation by its info, its peak bytes for each vertex of a scene, and the function that builds it.
macro_rules! simulation {
    ($name:ident, $info:ident, $bytes_per_vertex:expr, $build:path) => {
        pub struct $name;

        impl $crate::model::Simulation for $name {
            fn info(&self) -> &'static $crate::model::SimulationInfo {
                &$info
            }

            fn bytes_needed(&self, scene: &$crate::model::Scene) -> f64 {
                $crate::sims::fields::load::expected_vertices(scene) * $bytes_per_vertex(scene)
            }

            fn build(
                &self,
                scene: &$crate::model::Scene,
                task: &$crate::model::Task,
            ) -> anyhow::Result<std::sync::Arc<dyn $crate::model::Setup>> {
                Ok(std::sync::Arc::new($build(scene, task)?))
            }

            fn inspect(
                &self,
                scene: &$crate::model::Scene,
                task: &$crate::model::Task,
            ) -> anyhow::Result<$crate::model::Metrics> {
                $crate::sims::fields::load::inspect(scene, task)
            }
        }
    };
}
use simulation;
