//! The heat equation on a surface, by backward Euler steps with the robust Laplacian. Any step length is stable.

mod initial;
mod layout;
mod params;
mod scheme;
#[cfg(test)]
mod tests;
mod timing;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::initial::InitialCondition;
use self::layout::Layout;
use self::params::{DIFFUSIVITY, GROWING_STEPS, HOLD, PARAMS, TIME_STEP, UNIT};
use self::scheme::HeatScheme;
use self::timing::Timing;
use super::declaration::{COMMON_INFO, simulation};
use super::diffusion::{Diffusion, DiffusionOptions};
use super::domain::Domain;
use super::evolving::{EvolvingField, Paint, split_rounding};
use super::load;
use super::params::{FORMAT_1, SOURCE_TOOL};
use crate::geometry::{RepairedMesh, Resolution, covers_whole_sides};
use crate::model::{
    CostInfo, FieldInfo, FieldKind, InputReport, Params, RunDescription, Scene, SimulationInfo, Task, TimeInfo, Tool,
};

/// The fraction of its initial error that a step's solve may leave.
const TOLERANCE: f64 = 1e-6;
/// At this resolution a temperature is within about half a percent of the range.
const EDGES_PER_SIDE: f64 = 22.0;
/// A mesh is not refined while its edges are within this factor of the target length.
const REFINING_SLACK: f64 = 1.1;

static INFO: SimulationInfo = SimulationInfo {
    name: "heat",
    takes_layout: true,
    params: &PARAMS,
    format_1_params: &[FORMAT_1[0], FORMAT_1[1], FORMAT_1[2], (GROWING_STEPS.key(), "false")],
    tools: &[
        Tool { is_default: true, ..Tool::painting("Heat", "Drag on the surface to paint heat.") },
        Tool::painting("Erase", "Drag to take heat away, and to release what is held."),
        Tool::painting("Hold hot", "Drag to paint a region that stays hot."),
        Tool::painting("Hold cold", "Drag to paint a region that stays cold."),
        SOURCE_TOOL,
    ],
    ..COMMON_INFO
};

// The peak comes while the tufted cover and the Laplacian exist together.
simulation!(Heat, INFO, |_| 1100.0, build);

fn build(scene: &Scene, task: &Task) -> Result<EvolvingField> {
    build_with_tolerance(scene, TOLERANCE, task)
}

/// What the mesh is refined to: short edges everywhere, and shorter ones at the borders of held regions.
fn resolution(repaired: &RepairedMesh, layout: &Layout, params: &Params) -> Resolution {
    let base = load::resolution(&repaired.mesh, EDGES_PER_SIDE);
    let mut regions = layout.regions(repaired);
    // Beside a whole held side, short edges only resolve the thin boundary layer of the first moments.
    // A long step passes over those moments.
    if let Some(diffusivity) = params.get(DIFFUSIVITY)
        && let Some(step) = params.get(TIME_STEP)
    {
        let layer_thickness = (diffusivity * step).sqrt() / (params.get(UNIT).in_metres() * repaired.scale);
        if layer_thickness > base.max_edge / 2.0 {
            regions.retain(|&region| !covers_whole_sides(&repaired.mesh, region));
        }
    }
    let keeps_edges = layout.lists_vertices() || initial::is_given_at_vertices(params);
    Resolution { slack: REFINING_SLACK, regions, keeps_edges, ..base }
}

fn build_with_tolerance(scene: &Scene, tolerance: f64, task: &Task) -> Result<EvolvingField> {
    let params = &scene.params;
    let mut repaired = load::load(scene, task)?;
    let layout = Layout::read(scene, &repaired)?;
    let resolution = resolution(&repaired, &layout, params);
    load::refine(&mut repaired, &resolution, "set refine=false", scene, task)?;

    let mesh = repaired.mesh.clone();
    let (laplacian, domain) =
        rayon::join(move || load::laplacian(&mesh, &scene.params, task), || Domain::new(repaired, scene));
    let laplacian = laplacian?;

    task.begin("Placing the heat")?;
    let initial = InitialCondition::new(scene, &layout, &domain, &laplacian)?;
    let mesh_area = if domain.is_cloud() { laplacian.area() } else { domain.repaired.mesh.area() };
    let area = mesh_area * domain.repaired.scale.powi(2);
    let timing = Timing::new(params, &laplacian, mesh_area, area)?;

    let mean_weights = EvolvingField::mean_weights_of(&laplacian.mass);
    let options = DiffusionOptions {
        diffusion_times: &[timing.mesh_diffusivity * timing.schedule.first_step],
        max_level: timing.schedule.max_level,
        has_remainders: true,
        tolerance,
    };
    let diffusion = Diffusion::new(laplacian, options, task)?;

    let [cold, hot] = initial.range.map(split_rounding);
    Ok(EvolvingField {
        description: description(&domain, &diffusion, &initial, &timing, params),
        scheme: Arc::new(HeatScheme { diffusion, initial, area, diffusivity: timing.diffusivity }),
        // In the order of the tools.
        paints: vec![
            Paint { values: hot, holds: false },
            Paint { values: cold, holds: false },
            Paint { values: hot, holds: true },
            Paint { values: cold, holds: true },
        ],
        domain,
        mean_weights,
        total_weight: area,
        steps_per_sample: 1,
        schedule: timing.schedule,
    })
}

fn description(
    domain: &Domain,
    diffusion: &Diffusion,
    initial: &InitialCondition,
    timing: &Timing,
    params: &Params,
) -> RunDescription {
    let [cold, hot] = initial.range;
    let mut notes = vec![timing.note()];
    notes.extend(domain.note_on_added_vertices());
    notes.extend(diffusion.notes());

    let base = EvolvingField::description_on(domain, "Temperature");
    let mut description = RunDescription {
        fields: vec![FieldInfo {
            name: "u",
            label: "Temperature",
            unit: "",
            kind: FieldKind::Radiant,
            range: [cold as f32, (hot as f32).max((cold as f32).next_up())],
        }],
        time: TimeInfo {
            step_time: timing.schedule.first_step,
            pace_factor: timing.pace_factor,
            max_paced_step: timing.steps_grow().then_some(timing.default_step),
            ..base.time
        },
        cost: CostInfo {
            work: diffusion.work(),
            variant: if diffusion.work().is_some() { "" } else { "direct" }.to_owned(),
            ..base.cost
        },
        input: InputReport { notes, ..base.input },
        ..base
    };
    description.input.tables.extend(initial.report.clone());
    description.input.warnings.extend_from_slice(&initial.warnings);
    if domain.is_cloud() && params.get(HOLD).includes_rim() {
        description
            .input
            .warnings
            .push("a cloud has no rim to hold; paint one, or list held regions in a scene file".to_owned());
    }
    description
}
