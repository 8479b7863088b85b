//! Up to four species that diffuse on a surface and react by formulas that the user types.
//!
//! ```text
//! du/dt = D Δu + rate(species, constants, x, y, z, t),   for each species u
//! ```
//!
//! Nothing is known of the equations beforehand, so a `Pilot` measures how fast they are. The mesh and the time step
//! then follow from that.

mod cpu;
mod equations;
mod formula;
mod gpu;
mod integrator;
mod layout;
mod pilot;
mod presets;
mod scheme;
#[cfg(test)]
mod tests;
mod timing;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::{DVec3, DVec4};
use rayon::prelude::*;

use self::equations::{Scope, initial_at};
use self::formula::Program;
use self::layout::{Layout, MAX_SPECIES, Role};
use self::pilot::{Pilot, Sample, Speeds};
use self::presets::Preset;
use self::scheme::{ReactionScheme, SPARE_LEVELS};
use self::timing::Timing;
use super::declaration::{self, COMMON_INFO, simulation};
use super::diffusion::{Diffusion, DiffusionOptions};
use super::domain::Domain;
use super::evolving::{EvolvingField, MAX, MIN, Paint, STATISTICS_PER_SPECIES, statistics_series};
use super::load;
use super::params::{FINER, NEIGHBOURS, POINTS, REFINE, SHAPE, with_loading};
use crate::geometry::{RepairedMesh, Resolution};
use crate::model::shared_params::LengthUnit;
use crate::model::{
    FieldInfo, FieldKind, LayoutTable, Param, ParamSpec, Params, PlotKind, RunDescription, Scene, SimulationInfo, Task,
    TimeInfo, Tool, format_number, intern,
};
use crate::numerics::median;
use crate::numerics::random::uniform_signed;

/// The fraction of its initial error that a step's solve may leave. It is far below the error of the time step.
const TOLERANCE: f64 = 1e-4;
/// The fewest and the most edges that a file's mesh is refined to, along the side of a square with its area.
const EDGES_PER_SIDE: [f64; 2] = [70.0, 400.0];
/// An edge is at most this fraction of the reactions' own length. A front's speed is then right to about 1%.
const EDGE_OVER_LENGTH: f64 = 0.8;
/// The pilot sees the starting values at this many points.
const PILOT_POINTS: u32 = 4096;
const NOISE_STREAM: u32 = 2;
/// At a playing speed of 1, the window takes this many of the longest steps in a second.
const STEPS_PER_SECOND: f64 = 120.0;

const PRESET: Param<Preset> = Param::choice("preset", "Preset")
    .help("Replaces the species and the constants by a known model. Layout… adds or removes some.");

const TIME_STEP: Param<Option<f64>> = Param::real_or_auto("time_step", "Time step", [1e-15, 1e15])
    .help("With auto, the steps follow the speed of the reactions. A longer one is less accurate.")
    .folded();

const UNIT: Param<LengthUnit> = Param::choice("unit", "Length unit")
    .help("What a length of 1 in the file is. Diffusivities and area are in square metres; x, y and z stay the file's own.")
    .folded();

static PARAMS: [ParamSpec; 20] = with_loading(&[
    SHAPE.spec,
    PRESET.spec,
    TIME_STEP.spec,
    FINER.spec,
    UNIT.spec,
    POINTS.spec,
    NEIGHBOURS.spec,
    REFINE.spec,
]);

static INFO: SimulationInfo = SimulationInfo {
    name: "reaction",
    params: &PARAMS,
    takes_layout: true,
    layout_suits_any_input: true,
    preset_param: Some(PRESET.key()),
    is_chaotic: true,
    tools: &[
        Tool { is_default: true, ..Tool::painting("Seed", "Drag on the surface to paint each species' brush value.") },
        Tool::painting("Erase", "Drag to paint the values that most of the surface started with."),
    ],
    ..COMMON_INFO
};

simulation!(Reaction, INFO, |_| 1500.0, build, {
    fn layout_params(&self, layout: &LayoutTable) -> Vec<ParamSpec> {
        layout::layout_params(layout)
    }

    fn preset_layout(&self, params: &Params) -> Option<LayoutTable> {
        params.get(PRESET).layout()
    }

    /// The user's formulas may only make sense on the user's model, so the small scene is a preset.
    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        declaration::shrink(scene)?;
        scene.set(TIME_STEP.key(), "auto")?;
        scene.set(PRESET.key(), "fisher")
    }
});

/// The shortest length over which a species diffuses while it reacts, which is about the width of a front.
fn reaction_length(diffusivities: &[f64], speeds: Speeds) -> f64 {
    let largest = diffusivities.iter().copied().fold(0.0, f64::max);
    let own = diffusivities.iter().zip(speeds.own.to_array()).map(|(&diffusivity, speed)| [diffusivity, speed]);
    let diffusing = own.chain([[largest, speeds.fastest]]).filter(|[diffusivity, _]| *diffusivity > 0.0);
    diffusing.map(|[diffusivity, speed]| (diffusivity / speed).sqrt()).fold(f64::INFINITY, f64::min)
}

/// The starting states at `positions`, which are in the file's units. Fails if one is not finite.
fn initial_samples(scope: &Scope, initial: &Program, positions: &[DVec3], seed: u32) -> Result<Vec<Sample>> {
    let sample = |scratch: &mut Vec<f64>, (index, &position): (usize, &DVec3)| {
        let noise = uniform_signed([seed, NOISE_STREAM], [index as u32, 0]);
        Sample { position, values: DVec4::from_array(initial_at(initial, position, noise, scratch)) }
    };
    let samples: Vec<Sample> = positions.par_iter().enumerate().map_init(Vec::new, sample).collect();
    for (index, species) in scope.layout.species.iter().enumerate() {
        if let Some(Sample { position, values }) =
            samples.iter().find(|sample| !(sample.values[index] as f32).is_finite())
        {
            bail!("the initial of {} is {} at {position}", species.name, values[index]);
        }
    }
    Ok(samples)
}

/// Points all over the model as it is before refining, in the file's units.
fn pilot_points(repaired: &RepairedMesh, seed: u32) -> Vec<DVec3> {
    let mesh = &repaired.mesh;
    let own = repaired.file_of_vertex.iter().step_by(mesh.positions.len().div_ceil(PILOT_POINTS as usize));
    let mut points: Vec<DVec3> = own.map(|&vertex| repaired.file_positions[vertex as usize]).collect();
    if !mesh.is_cloud() {
        points.extend(
            load::sample_points(mesh, PILOT_POINTS, seed).iter().map(|point| repaired.centre + repaired.scale * point),
        );
    }
    points
}

fn build(scene: &Scene, task: &Task) -> Result<EvolvingField> {
    let layout = Layout::read(scene)?;
    // A run that is resumed must get the mesh and the steps that it began with.
    let params = scene.params_at_start();
    let mut repaired = load::load(scene, task)?;
    let cloud_laplacian =
        repaired.mesh.is_cloud().then(|| load::laplacian(&repaired.mesh, &params, task)).transpose()?;
    let mesh_area = cloud_laplacian.as_ref().map_or_else(|| repaired.mesh.area(), |laplacian| laplacian.area());
    let square_metres = (params.get(UNIT).in_metres() * repaired.scale).powi(2);
    let bounds = repaired.mesh.bounding_box().map(|corner| repaired.centre + repaired.scale * corner);
    let scope = Scope { layout, area: mesh_area * square_metres, bounds };
    scope.check(&params).with_context(|| scene.name.clone())?;

    task.begin("Timing the reactions")?;
    let rates = scope.compile(Role::Rate, &params)?;
    let initial = scope.compile(Role::Initial, &params)?;
    let samples_at = |positions: &[DVec3]| {
        initial_samples(&scope, &initial, positions, scene.seed).with_context(|| scene.name.clone())
    };
    let diffusivities: Vec<f64> =
        scope.diffusivities(&params)?.iter().map(|diffusivity| diffusivity / square_metres).collect();
    let first_speeds =
        Pilot::new(&samples_at(&pilot_points(&repaired, scene.seed))?, scope.species_count()).speeds(&rates);
    let needed_edges = mesh_area.sqrt() / (EDGE_OVER_LENGTH * reaction_length(&diffusivities, first_speeds));
    let resolution = load::resolution(&repaired.mesh, needed_edges.clamp(EDGES_PER_SIDE[0], EDGES_PER_SIDE[1]));
    load::refine(
        &mut repaired,
        &Resolution { slack: 1.1, ..resolution },
        "raise a diffusivity, or set refine=false",
        scene,
        task,
    )?;
    load::make_finer(&mut repaired, scene, task)?;
    let laplacian = match cloud_laplacian {
        Some(laplacian) => laplacian,
        None => load::laplacian(&repaired.mesh, &params, task)?,
    };

    // The vertices may show a small seed that the first points missed.
    let positions: Vec<DVec3> =
        repaired.file_of_vertex.iter().map(|&vertex| repaired.file_positions[vertex as usize]).collect();
    let samples = samples_at(&positions)?;
    let pilot = Pilot::new(&samples, scope.species_count());
    let timing = Timing::new(&laplacian, &diffusivities, pilot.speeds(&rates).fastest, params.get(TIME_STEP));
    let shortest_step = timing.schedule.first_step / f64::from(1 << SPARE_LEVELS);
    let diffusion_times: Vec<f64> = diffusivities
        .iter()
        .zip(&timing.implicitness)
        .map(|(diffusivity, theta)| theta * diffusivity * shortest_step)
        .collect();
    let options = DiffusionOptions {
        diffusion_times: &diffusion_times,
        first_level: SPARE_LEVELS,
        max_level: SPARE_LEVELS + timing.schedule.max_level,
        has_remainders: false,
        tolerance: TOLERANCE,
    };
    let diffusion = Diffusion::new(laplacian, options, task)?;

    let initial = (0..scope.species_count())
        .map(|index| samples.iter().map(|sample| sample.values[index] as f32).collect())
        .collect();
    let scheme = Arc::new(ReactionScheme {
        scope,
        pilot,
        timing,
        diffusion,
        diffusivities,
        positions,
        initial,
        planned_params: params,
    });
    let domain = Domain::new(repaired, scene);
    let description = describe(&domain, &scheme);
    let paints = paints(&scheme, &description.fields);
    let square_unit = domain.repaired.scale.powi(2);
    let field = EvolvingField::new(
        domain,
        scheme.clone(),
        description,
        scheme.timing.schedule,
        &scheme.diffusion.laplacian.mass,
        square_unit,
    );
    Ok(EvolvingField { paints, steps_per_sample: 10, ..field })
}

/// What Seed and Erase paint. With no `brush` in the layout, Seed paints the top of the first species' range.
fn paints(scheme: &ReactionScheme, fields: &[FieldInfo]) -> Vec<Paint> {
    let mut seed: [Option<f32>; MAX_SPECIES] =
        std::array::from_fn(|index| scheme.scope.layout.species.get(index)?.brush);
    if seed == [None; MAX_SPECIES] {
        seed[0] = Some(fields[0].range[1]);
    }
    let medians = Vec::from_iter(scheme.initial.iter().map(|values| median(values.iter().copied()) as f32));
    vec![Paint { values: seed, holds: false }, Paint::unheld(&medians)]
}

fn describe(domain: &Domain, scheme: &ReactionScheme) -> RunDescription {
    let mut description = EvolvingField::description_on(domain, "Mean of each species");
    description.series.clear();
    for (index, (species, values)) in scheme.scope.layout.species.iter().zip(&scheme.initial).enumerate() {
        let [low, high] =
            values.iter().fold([f32::MAX, f32::MIN], |[low, high], &value| [low.min(value), high.max(value)]);
        let own_range = [low, high.max(low + scheme.pilot.scales[index] as f32)];
        let name = intern(species.name.clone());
        let kind = if index == 0 { FieldKind::Radiant } else { FieldKind::Sequential };
        description.fields.push(FieldInfo {
            name,
            label: name,
            unit: "",
            kind,
            range: species.range.unwrap_or(own_range),
        });
        description.series.extend(statistics_series(Some(name)));
        if species.range.is_none() {
            description
                .view
                .range_series
                .insert(index, [MIN, MAX].map(|series| index * STATISTICS_PER_SPECIES + series));
        }
    }
    let means = (0..scheme.scope.species_count()).map(|index| index * STATISTICS_PER_SPECIES + 1);
    description.panels.plots[0].kind = PlotKind::lines(means.collect());

    let Timing { schedule, longest_step, .. } = scheme.timing;
    description.time = TimeInfo {
        step_time: schedule.first_step,
        is_unitless: true,
        pace_factor: Some(STEPS_PER_SECOND * longest_step),
        ..TimeInfo::default()
    };
    description.cost = scheme.diffusion.cost();
    description.cost.work = description.cost.work.map(|work| work * scheme.scope.species_count() as f64);
    let growth = if schedule.max_level > 0 {
        format!(", after shorter ones from {}", format_number(schedule.first_step))
    } else {
        String::new()
    };
    description.input.notes.push(format!("A step is {} long{growth}.", format_number(longest_step)));
    description.input.notes.extend(domain.note_on_added_vertices());
    description.input.notes.extend(scheme.diffusion.notes());
    description
}
