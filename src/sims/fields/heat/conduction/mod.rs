//! Heat in a real part: backward Euler steps of a [`Body`]'s network, or its steady state, solved by multigrid.
//!
//! A step solves `(C / dt + G + L) d = q + G (T - u) - L u` for the increment `d`. `C` is the heat capacity, `G` the
//! conductance to the surroundings at `T`, and `q` the sources. The steady state is a step with no `C`, taken a few
//! times, since each pass removes what `f32` left of the one before.

mod balance;
mod cpu;
mod gpu;
mod scheme;
mod system;

use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::json;

use self::balance::Balance;
use self::scheme::ConductionScheme;
use self::system::System;
use super::body::Body;
use super::description::{body_in_words, describe};
use super::initial::InitialCondition;
use super::problem::{Form, Problem};
use super::timing::{self, Timing};
use crate::model::{Metrics, Plot, PlotKind, RunDescription, SeriesInfo, Span, Task, TimeInfo};
use crate::numerics::median;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{EvolvingField, LinearForm, MAX, MIN, Schedule};

/// A connected part with less than this share of the volume is a speck that cutting has left.
const SPECK_SHARE: f64 = 1e-7;

/// The connected parts from which no heat can leave.
#[derive(Default)]
struct SealedParts {
    nodes: Vec<usize>,
    /// Whether a source heats or cools any of them.
    are_heated: bool,
    /// The sealed parts' share of the volume.
    share: f64,
}

impl SealedParts {
    /// `is_fixed` says whether a node is kept at its temperature.
    fn of(body: &Body, is_fixed: impl Fn(usize) -> bool) -> Self {
        let labels = body.network.component_labels();
        let mut has_exit = vec![false; labels.len()];
        for (node, exchange) in body.exchanges.iter().enumerate() {
            has_exit[labels[node] as usize] |= exchange.sink > 0.0 || is_fixed(node);
        }
        let nodes: Vec<usize> = (0..labels.len()).filter(|&node| !has_exit[labels[node] as usize]).collect();
        Self {
            are_heated: nodes
                .iter()
                .any(|&node| body.exchanges[node].source != 0.0 && body.network.diagonal(node) > 0.0),
            share: nodes.iter().map(|&node| body.network.mass[node]).sum::<f64>() / body.network.area(),
            nodes,
        }
    }

    /// Fails if `problem` asks for a steady state that these parts do not have. Otherwise gives any warning.
    fn check(&self, problem: &Problem) -> Result<Option<String>> {
        const ADVICE: &str = "set convection above 0, or hold a face at a temperature";
        let name = &problem.scene.name;
        let place = if self.share > 1.0 - SPECK_SHARE { "the model" } else { "a separate part of the model" };
        match (problem.is_steady, self.are_heated) {
            (true, true) => {
                bail!("{name} has no steady state, because heat enters {place} and none can leave; {ADVICE}")
            }
            (true, false) if self.share > 1.0 - SPECK_SHARE => {
                bail!("{name} has no steady state of its own, because the model is insulated all round; {ADVICE}")
            }
            (true, false) if self.share > SPECK_SHARE => Ok(Some(
                "a separate part of the model is insulated all round, and keeps its starting temperature".to_owned(),
            )),
            (false, true) => Ok(Some(format!("no heat can leave {place}, so it never settles; {ADVICE}"))),
            _ => Ok(None),
        }
    }
}

/// Adds the series of the flows of heat and their plot, and returns their meters.
fn add_flow_series(problem: &Problem, body: &Body, description: &mut RunDescription) -> Vec<LinearForm> {
    let first = description.series.len();
    let mut meters = Vec::new();
    for (held, watts) in problem.layout.held.iter().zip(&body.held_watts) {
        if let (Some(name), Some(series_name)) = (&held.name, held.watts_name()) {
            description.series.push(SeriesInfo::new(&series_name, &format!("In at {name}")));
            meters.push(watts.clone());
        }
    }
    description.series.push(SeriesInfo::new("convection_watts", "Out by convection"));
    meters.push(body.convection_watts.clone());

    let kind = PlotKind::lines((first..description.series.len()).collect());
    description.panels.plots.push(Plot { title: "Flow of heat, W", kind, span: Span::Whole });
    meters
}

/// The metrics that do not depend on the state.
fn fixed_metrics(problem: &Problem, domain: &Domain, body: &Body) -> Metrics {
    let scale = domain.repaired.scale;
    let form = match problem.form {
        Form::Solid => "solid",
        Form::Sheet(_) => "sheet",
        Form::Surface => "surface",
    };
    let mut metrics =
        Metrics::from_iter([("body".into(), json!(form)), ("area".into(), json!(body.area * scale * scale))]);
    if problem.properties.diffusivity.is_some() || !problem.is_steady {
        metrics.insert("diffusivity".into(), json!(timing::diffusivity(problem, body.area)));
    }
    let cubic_metres = match problem.form {
        Form::Solid => {
            metrics.insert("volume".into(), json!(body.network.area() * scale.powi(3)));
            metrics.insert("cells".into(), json!(body.network.rows()));
            Some(body.network.area() * problem.metres.powi(3))
        }
        Form::Sheet(thickness) => Some(body.area * problem.metres.powi(2) * thickness),
        Form::Surface => None,
    };
    if let Some((volume, density)) = cubic_metres.zip(problem.properties.density) {
        metrics.insert("mass_kg".into(), json!(volume * density));
    }
    metrics
}

pub fn build(
    problem: &Problem,
    domain: Domain,
    mut body: Body,
    initial: InitialCondition,
    task: &Task,
) -> Result<EvolvingField> {
    let params = &problem.scene.params;
    let (interior, skin) = body.solid.take().unzip();
    let first_row = interior.as_ref().map_or(0, |interior| interior.first_row);

    let surface = skin.as_ref().map_or(Some(&body.network), |skin| skin.surface.as_ref());
    let mut is_fixed = vec![false; body.network.rows()];
    for vertex in initial.start(&domain, surface, params).kept {
        is_fixed[skin.as_ref().map_or(vertex, |skin| skin.nodes[vertex] as usize)] = true;
    }
    for (vertex, _) in initial.held().filter(|_| skin.is_none()) {
        is_fixed[vertex] = true;
    }
    // Paint may hold what nothing else does.
    let sealed = if problem.scene.timeline.has_paint() && !problem.is_steady {
        SealedParts::default()
    } else {
        SealedParts::of(&body, |node| is_fixed[node])
    };

    let mut description = describe(problem, &domain, &initial, &body.anchors);
    description.input.warnings.extend(sealed.check(problem)?.into_iter().chain(body.warnings.drain(..)));
    description.input.notes.append(&mut body.notes);
    description.size = body.network.rows();
    description.mesh.has_volume = interior.is_some();
    description.panels.items = interior.is_some().then_some("cells");
    description.cost.variant = if problem.is_steady { "steady" } else { "multigrid" }.to_owned();
    if problem.is_steady || !problem.layout.sources.is_empty() {
        description.view.range_series.insert(0, [MIN, MAX]);
    }
    let mut meters = std::mem::take(&mut body.probes);
    if problem.has_watts() {
        meters.extend(add_flow_series(problem, &body, &mut description));
    }

    let mesh_diffusivity = timing::diffusivity(problem, body.area) / problem.metres.powi(2);
    let schedule = if problem.is_steady {
        description.time = TimeInfo::SOLVED_AT_ONCE;
        description.panels.plots.clear();
        description.input.notes.push("This is the steady state. For a run in time, set steady=false.".to_owned());
        Schedule::uniform(1.0)
    } else {
        let response_times = |diffusivity: f64| {
            let time = |node: usize| {
                body.network.mass[node] / diffusivity / (body.network.diagonal(node) + body.exchanges[node].sink)
            };
            // A cut cell can be as thin as it likes, so the typical node sets the first step.
            vec![median((0..body.network.rows()).map(time))]
        };
        let timing = Timing::new(problem, body.area, body.area * domain.repaired.scale.powi(2), response_times)?;
        description.time = timing.info();
        description.input.notes.push(timing.note());
        timing.schedule
    };

    task.begin("Planning the solver")?;
    let mut mass = vec![0.0; first_row];
    mass.extend(&body.network.mass);
    let unit = domain.repaired.scale.powi(if interior.is_some() { 3 } else { 2 });
    let metrics = fixed_metrics(problem, &domain, &body);
    let first_step = (!problem.is_steady).then_some(mesh_diffusivity * schedule.first_step);
    let system = System::new(&body, first_row, first_step, schedule.max_level);
    let undecided_nodes = sealed.nodes.into_iter().filter(|_| problem.is_steady);
    let fixed_nodes = (0..is_fixed.len()).filter(|&node| is_fixed[node]).chain(undecided_nodes).collect();
    let paints = initial.paints();
    let scheme = ConductionScheme::new(
        system,
        initial,
        skin,
        Balance::new(problem, body, body_in_words(problem, &domain), mesh_diffusivity),
        metrics,
        fixed_nodes,
    );
    Ok(EvolvingField {
        paints,
        meters,
        interior,
        ..EvolvingField::new(domain, Arc::new(scheme), description, schedule, &mass, unit)
    })
}
