//! Distance along the surface from a source vertex, by the heat method.

mod heat_method;
pub(super) mod validate;

use anyhow::Result;

use self::heat_method::HeatMethod;
use super::declaration::{COMMON_INFO, simulation};
use super::domain::Domain;
use super::one_shot::{OneShot, Problem, Solution, VertexField};
use super::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, with_loading};
use super::{load, spots};
use crate::model::{
    FieldInfo, FieldKind, InputReport, ParamSpec, Params, Place, RunDescription, Scene, SeriesInfo, SimulationInfo,
    Task, Tool, ViewInfo,
};
use crate::numerics::Threads;

/// The heat method's error falls only in proportion to the edge length. At this resolution it is about 1%.
const EDGES_PER_SIDE: f64 = 80.0;
const CPU_ONLY_REASON: &str = "the heat falls below 1e-49 far from the source, which takes a direct solver in 64 bits";

static PARAMS: [ParamSpec; 17] =
    with_loading(&[SHAPE.spec, SOURCE.placed(Place::Main).spec, POINTS.spec, NEIGHBOURS.spec, REFINE.spec]);

static INFO: SimulationInfo = SimulationInfo {
    name: "geodesic",
    params: &PARAMS,
    tools: &[Tool { is_default: true, ..SOURCE_TOOL }],
    comparison_steps: 3,
    ..COMMON_INFO
};

simulation!(Geodesic, INFO, |_| 3000.0, build);

struct Distances {
    solver: HeatMethod,
    /// The source where the parameter is `auto`.
    default_source: usize,
}

fn build(scene: &Scene, task: &Task) -> Result<OneShot> {
    let repaired = load::load_refined(scene, EDGES_PER_SIDE, task)?;
    let solver = HeatMethod::new(&repaired.mesh, scene.params.get(NEIGHBOURS), task)?;
    task.begin("Shading")?;
    let domain = Domain::new(repaired, scene);
    let default_source = default_source(&domain, &solver.components);

    let base = domain.description();
    let description = RunDescription {
        fields: vec![FieldInfo {
            name: "distance",
            label: "Distance",
            unit: "",
            kind: FieldKind::Sequential,
            range: [0.0, domain.repaired.scale as f32],
        }],
        series: vec![SeriesInfo::new("max_distance", "Furthest")],
        view: ViewInfo { shows_isolines: true, ..base.view },
        input: InputReport {
            notes: vec![format!(
                "With auto, the source is vertex {}. Other parts have no distance.",
                domain.repaired.file_of_vertex[default_source]
            )],
            ..base.input
        },
        ..base
    };
    Ok(OneShot::new(domain, Box::new(Distances { solver, default_source }), description, CPU_ONLY_REASON))
}

/// A vertex of the largest component: a file's first, which its user can name, or the one nearest the viewer.
fn default_source(domain: &Domain, components: &[u32]) -> usize {
    let is_allowed = load::largest_component_mask(&domain.repaired.mesh, components);
    let mut in_file_order = domain.repaired.vertex_of_file.iter().flatten().map(|&vertex| vertex as usize);
    if domain.is_from_file()
        && let Some(first) = in_file_order.find(|&vertex| is_allowed[vertex])
    {
        return first;
    }
    spots::farthest_point_centres(domain, &is_allowed)[0]
}

impl Problem for Distances {
    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution {
        let source = domain.checked_source(params).unwrap_or(self.default_source);
        let scale = domain.repaired.scale;
        let in_mesh_units = self.solver.distances_from(source, &domain.repaired.mesh.positions, threads);
        let distances: Vec<f32> =
            in_mesh_units.map(|distance| distance.map_or(f32::NAN, |distance| (distance * scale) as f32)).collect();
        let max_distance = distances.iter().copied().fold(0.0, f32::max);
        Solution { series_values: vec![max_distance], fields: vec![VertexField::Scalars(distances)] }
    }
}
