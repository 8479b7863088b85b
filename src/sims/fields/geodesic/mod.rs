//! Distance along the surface from source vertices, by the heat method, and the shortest paths to them.

mod gpu;
mod heat_method;
mod path;
mod problem;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::heat_method::HeatMethod;
use self::problem::{DISTANCE, Distances};
use super::declaration::{COMMON_INFO, simulation};
use super::domain::Domain;
use super::one_shot::OneShot;
use super::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, with_loading};
use super::{load, spots};
use crate::model::{
    FieldInfo, FieldKind, Gesture, InputReport, Param, ParamSpec, Place, RunDescription, Scene, SeriesInfo,
    SimulationInfo, Task, Tool, ViewInfo,
};

/// The heat method's error falls only in proportion to the edge length. At this resolution it is about 1%.
const EDGES_PER_SIDE: f64 = 80.0;

const SOURCES: Param<Vec<usize>> = Param::elements("sources", "More sources")
    .help("Vertices such as 0,17,250, counted from 0 in file order. The distance is to the nearest source.")
    .restarts();

const TARGET: Param<Option<usize>> = Param::element("target", "Path from vertex")
    .help("The vertex whose shortest path is measured and exported. With auto, a path is only drawn to the pointer.")
    .restarts()
    .folded();

static PARAMS: [ParamSpec; 19] = with_loading(&[
    SHAPE.spec,
    SOURCE.placed(Place::Main).spec,
    SOURCES.spec,
    TARGET.spec,
    POINTS.spec,
    NEIGHBOURS.spec,
    REFINE.spec,
]);

static INFO: SimulationInfo = SimulationInfo {
    name: "geodesic",
    params: &PARAMS,
    tools: &[
        Tool { is_default: true, ..SOURCE_TOOL },
        Tool {
            label: "+ Source",
            help: "Click a vertex to add it to the sources.",
            gesture: Gesture::Sets(SOURCES.key()),
            ..SOURCE_TOOL
        },
    ],
    comparison_steps: 3,
    ..COMMON_INFO
};

simulation!(Geodesic, INFO, |_| 3500.0, build);

fn build(scene: &Scene, task: &Task) -> Result<OneShot> {
    let repaired = load::load_refined(scene, EDGES_PER_SIDE, task)?;
    let solver = HeatMethod::new(&repaired.mesh, scene.params.get(NEIGHBOURS), task)?;
    task.begin("Shading")?;
    let domain = Domain::new(repaired, scene);
    let default_source = default_source(&domain, &solver.components);

    let base = domain.description();
    let description = RunDescription {
        fields: vec![FieldInfo {
            name: DISTANCE,
            label: "Distance",
            unit: "",
            kind: FieldKind::Sequential,
            range: [0.0, domain.repaired.scale as f32],
        }],
        series: vec![SeriesInfo::new("max_distance", "Furthest")],
        view: ViewInfo { shows_isolines: true, ..base.view },
        input: InputReport {
            notes: vec![format!(
                "Where no source is given, it is vertex {}. A part with no source has no distance.",
                domain.repaired.file_of_vertex[default_source]
            )],
            ..base.input
        },
        ..base
    };
    let problem = Distances::new(solver, &domain, default_source);
    Ok(OneShot::new(domain, Arc::new(problem), description))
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
