//! What the declarations of the field simulations have in common.

use super::params;
use crate::model::{Scene, SimulationInfo};

/// The defaults that each simulation's own info starts from.
pub const COMMON_INFO: SimulationInfo = SimulationInfo {
    family: "Fields",
    items: "vertices",
    item: "Vertex",
    input_extensions: crate::formats::model::EXTENSIONS,
    input_role: "as a surface or a point cloud",
    input_sets_size: true,
    input_params: &params::LOADING_KEYS,
    format_1_params: &params::FORMAT_1,
    shape_param: Some(params::SHAPE.key()),
    min_size: 12,
    default_size: 20_000,
    default_end: 10.0,
    default_pace: 1.0,
    comparison_steps: 100,
    ..SimulationInfo::BLANK
};

/// Makes `scene` small, with the mesh's own vertices.
pub fn shrink(scene: &mut Scene) -> anyhow::Result<()> {
    scene.make_small()?;
    scene.set(params::REFINE.key(), "false")
}

/// Declares a simulation by its info, its peak bytes for each vertex of a scene, and the function that builds it.
/// Further methods of `Simulation` may follow in braces, which must then include `shrink`.
macro_rules! simulation {
    ($name:ident, $info:ident, $bytes_per_vertex:expr, $build:path) => {
        $crate::sims::fields::declaration::simulation!($name, $info, $bytes_per_vertex, $build, {
            fn shrink(&self, scene: &mut $crate::model::Scene) -> anyhow::Result<()> {
                $crate::sims::fields::declaration::shrink(scene)
            }
        });
    };
    ($name:ident, $info:ident, $bytes_per_vertex:expr, $build:path, { $($methods:tt)* }) => {
        pub struct $name;

        impl $crate::model::Simulation for $name {
            fn info(&self) -> &'static $crate::model::SimulationInfo {
                &$info
            }

            $($methods)*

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
pub(super) use simulation;
