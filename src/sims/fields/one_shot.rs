//! Problems that one step solves. They run on the CPU, in `f64`.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3;
use serde_json::json;

use super::domain::Domain;
use crate::geometry::Ray;
use crate::gpu::{Gpu, Pending};
use crate::model::{
    Batch, Edit, Element, FieldKind, Frame, Hit, Layer, Metrics, Outline, Params, Report, Series, Setup, State,
    Stepper, Task,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

const FIGURES: &str = "figures";
const MOST_ARROWS: usize = 1800;

/// One of the outline's fields, at each of the mesh's vertices.
#[derive(Clone)]
pub enum Field {
    /// NaN where it has no value.
    Scalars(Vec<f32>),
    /// In the mesh's axes.
    Vectors(Vec<Vec3>),
}

#[derive(Clone)]
pub struct Solution {
    pub fields: Vec<Field>,
    /// A value for each of the outline's series.
    pub figures: Vec<f32>,
}

pub trait Problem: Send + Sync {
    /// `params` have been checked.
    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution;

    /// Those that are known before solving.
    fn metrics(&self) -> Metrics {
        Metrics::new()
    }
}

pub struct OneShot {
    domain: Domain,
    problem: Box<dyn Problem>,
    outline: Outline,
    /// Why the GPU is not used.
    reason: &'static str,
}

fn vectors_of(field: &str) -> String {
    format!("{field}_vector")
}

impl OneShot {
    pub fn new(domain: Domain, problem: Box<dyn Problem>, mut outline: Outline, reason: &'static str) -> Self {
        outline.notes.extend(domain.note_on_added_vertices());
        outline.notes.push(format!("It runs on the CPU whatever the backend: {reason}."));
        let outline =
            Outline { step_time: 1.0, has_unitless_time: true, last_step: Some(1), pace_factor: Some(1e3), ..outline };
        Self { domain, problem, outline, reason }
    }

    fn pack(&self, step: u64, Solution { fields, figures }: &Solution) -> State {
        let mut state = self.domain.state(step, step as f64).with(FIGURES, figures);
        for (info, field) in self.outline.fields.iter().zip(fields) {
            state = match field {
                Field::Scalars(values) => state.with(info.name, &self.domain.in_file_order(values, f32::NAN)),
                Field::Vectors(vectors) => {
                    let by_file = self.domain.in_file_order(vectors, Vec3::ZERO);
                    state
                        .with(info.name, &by_file.iter().map(|vector| vector.length()).collect::<Vec<_>>())
                        .with(&vectors_of(info.name), &by_file)
                }
            };
        }
        state
    }

    fn frame(&self, state: &State) -> Frame {
        let mut frame = Frame { layers: vec![self.domain.layer()], ..Frame::default() };
        for (field, info) in self.outline.fields.iter().enumerate() {
            let values: Vec<f32> = self.domain.in_mesh_order(state.array(info.name)).collect();
            let highest = values.iter().copied().fold(0.0, f32::max);
            frame.ranges.push(match info.kind {
                FieldKind::Sequential => [0.0, if highest > 0.0 { highest } else { 1.0 }],
                // A few vectors at a defect would make all others look short.
                FieldKind::Vector => [0.0, high_quantile(&values).max(1e-3 * info.range[1])],
                _ => info.range,
            });
            frame.fields.push(values.into());
            frame.layers.extend(
                (info.kind == FieldKind::Vector).then(|| self.arrows(field, state.array(&vectors_of(info.name)))),
            );
        }
        frame
    }

    /// At the first vertex in each cell of a grid, so that they stand evenly however the vertices do.
    fn arrows(&self, field: usize, by_file: &[Vec3]) -> Layer {
        let cell = self.domain.spacing as f32 * (1.5 * self.domain.vertices() as f32 / MOST_ARROWS as f32).sqrt();
        let (mut taken, mut arrows) = (rustc_hash::FxHashSet::default(), Vec::new());
        for (foot, vector) in self.domain.surface.positions.iter().zip(self.domain.in_mesh_order(by_file)) {
            if taken.insert((foot / cell).round().as_ivec3()) {
                let length = cell.max(0.4 * self.domain.spacing as f32);
                arrows.extend([
                    foot.extend(length).to_array(),
                    (self.domain.drawn_from_mesh * vector).extend(0.0).to_array(),
                ]);
            }
        }
        Layer::Arrows { field, count: taken.len(), arrows: arrows.into_flattened().into() }
    }
}

fn high_quantile(values: &[f32]) -> f32 {
    *values.to_vec().select_nth_unstable_by(values.len() * 97 / 100, f32::total_cmp).1
}

impl Setup for OneShot {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        let vertices = self.domain.vertices();
        let blank = |kind| {
            if kind == FieldKind::Vector {
                Field::Vectors(vec![Vec3::ZERO; vertices])
            } else {
                Field::Scalars(vec![0.0; vertices])
            }
        };
        let fields = self.outline.fields.iter().map(|field| blank(field.kind)).collect();
        self.pack(0, &Solution { fields, figures: vec![0.0; self.outline.series.len()] })
    }

    fn first_row(&self, state: &State, _: &Params) -> Vec<f64> {
        [state.time].into_iter().chain(state.array::<f32>(FIGURES).iter().map(|&figure| figure.into())).collect()
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::HostBound { items: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, _: &Gpu) -> Option<String> {
        Some(self.reason.to_owned())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(Solver {
            setup: self,
            threads: Threads::pool_if(backend == Backend::Parallel),
            params: params.clone(),
            state: state.clone(),
        })
    }

    fn gpu_stepper(self: Arc<Self>, _: &Gpu, _: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        bail!("{}", self.reason)
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        self.domain.element(&self.outline, state, index)
    }

    fn vector(&self, state: &State, index: usize, field: usize) -> Vec3 {
        state.array(&vectors_of(self.outline.fields[field].name))[index]
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(ray)
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let figures = self.outline.series.iter().zip(state.array::<f32>(FIGURES));
        self.problem
            .metrics()
            .into_iter()
            .chain(figures.map(|(series, figure)| (series.name.clone(), json!(figure))))
            .collect()
    }
}

struct Solver {
    setup: Arc<OneShot>,
    threads: Threads,
    params: Params,
    state: State,
}

impl Solver {
    fn solved(&self) -> State {
        self.setup.pack(self.state.step + 1, &self.setup.problem.solve(&self.setup.domain, &self.params, self.threads))
    }
}

impl Stepper for Solver {
    /// A run takes one step. A timing takes more, and each solves again.
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let mut rows = Vec::new();
        for _ in (0..batch.fixed_steps(self.state.step, 1.0)).take_while(|_| !task.is_cancelled()) {
            self.state = self.solved();
            rows.push(self.setup.first_row(&self.state, &self.params));
        }
        Pending::ready(Report { step: self.state.step, time: self.state.time, rows, ..Report::default() })
    }

    fn apply(&mut self, _: &Edit) {}

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.state.clone())
    }

    /// There is nothing to see before the solution, so it is shown even while paused.
    fn frame(&mut self) -> Frame {
        if self.state.step == 0 { self.setup.frame(&self.solved()) } else { self.setup.frame(&self.state) }
    }
}
