//! Problems that are solved at once, on the CPU and in `f64`.
//!
//! [`OneShot`] presents a [`Problem`] as a run of one step: step 0 holds zeros, and step 1 the solution.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::Vec3;
use serde_json::json;

use super::domain::Domain;
use crate::geometry::Ray;
use crate::gpu::{Gpu, Pending};
use crate::model::{
    Batch, Edit, Element, FieldInfo, FieldKind, Frame, Hit, Layer, Metrics, Outline, Params, Report, Series, Setup,
    State, Stepper, Task,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

const SERIES_VALUES: &str = "figures";
/// About the most arrows that a vector field is drawn with.
const MAX_ARROWS: usize = 1800;
/// An arrow is at least this long, in vertex spacings.
const MIN_ARROW_LENGTH: f32 = 0.4;
/// Arrows are scaled to this percentile of the lengths, as a few vectors at a defect would make all others look short.
const ARROW_PERCENTILE: usize = 97;
/// The scale of the arrows is at least this fraction of the field's declared range, so that noise is not magnified.
const MIN_ARROW_SCALE: f32 = 1e-3;

/// The values of one field at the vertices, in mesh order.
#[derive(Clone)]
pub enum VertexField {
    /// NaN marks a vertex that has no value.
    Scalars(Vec<f32>),
    /// Vectors in mesh coordinates.
    Vectors(Vec<Vec3>),
}

#[derive(Clone)]
pub struct Solution {
    pub fields: Vec<VertexField>,
    /// A value for each of the outline's series.
    pub series_values: Vec<f32>,
}

pub trait Problem: Send + Sync {
    /// Computes every field of the outline. `params` have been checked.
    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution;

    /// The metrics that are known before solving.
    fn metrics(&self) -> Metrics {
        Metrics::new()
    }
}

/// Describes a field of [`VertexField::Vectors`] by its name and its label.
pub fn vector_field_info((name, label): (&'static str, &'static str)) -> FieldInfo {
    FieldInfo { name, label, unit: "", kind: FieldKind::Vector, range: [0.0, 1.0] }
}

pub struct OneShot {
    domain: Domain,
    problem: Box<dyn Problem>,
    outline: Outline,
    /// Why the GPU is not used.
    cpu_only_reason: &'static str,
}

/// The state array with the vectors of `field`. The array under the field's own name has their lengths.
fn vector_array_name(field: &str) -> String {
    format!("{field}_vector")
}

impl OneShot {
    pub fn new(domain: Domain, problem: Box<dyn Problem>, mut outline: Outline, cpu_only_reason: &'static str) -> Self {
        outline.notes.extend(domain.note_on_added_vertices());
        outline.notes.push(format!("It runs on the CPU whatever the backend: {cpu_only_reason}."));
        let outline =
            Outline { step_time: 1.0, has_unitless_time: true, last_step: Some(1), pace_factor: Some(1e3), ..outline };
        Self { domain, problem, outline, cpu_only_reason }
    }

    fn pack(&self, step: u64, Solution { fields, series_values }: &Solution) -> State {
        let mut state = self.domain.state(step, step as f64).with(SERIES_VALUES, series_values);
        for (info, field) in self.outline.fields.iter().zip(fields) {
            state = match field {
                VertexField::Scalars(values) => state.with(info.name, &self.domain.in_file_order(values, f32::NAN)),
                VertexField::Vectors(vectors) => {
                    let by_file = self.domain.in_file_order(vectors, Vec3::ZERO);
                    state
                        .with(info.name, &by_file.iter().map(|vector| vector.length()).collect::<Vec<_>>())
                        .with(&vector_array_name(info.name), &by_file)
                }
            };
        }
        state
    }

    fn frame(&self, state: &State) -> Frame {
        let mut frame = Frame { layers: vec![self.domain.layer()], ..Frame::default() };
        for (field, info) in self.outline.fields.iter().enumerate() {
            let values: Vec<f32> = self.domain.in_mesh_order(state.array(info.name)).collect();
            let max = values.iter().copied().fold(0.0, f32::max);
            frame.ranges.push(match info.kind {
                FieldKind::Sequential => [0.0, if max > 0.0 { max } else { 1.0 }],
                FieldKind::Vector => [0.0, percentile(&values, ARROW_PERCENTILE).max(MIN_ARROW_SCALE * info.range[1])],
                _ => info.range,
            });
            frame.fields.push(values.into());
            if info.kind == FieldKind::Vector {
                frame.layers.push(self.arrows(field, state.array(&vector_array_name(info.name))));
            }
        }
        frame
    }

    /// Puts an arrow at the first vertex in each cell of a grid, so that arrows stand evenly however the vertices do.
    fn arrows(&self, field: usize, by_file: &[Vec3]) -> Layer {
        let spacing = self.domain.spacing as f32;
        let cell_size = spacing * (1.5 * self.domain.vertices() as f32 / MAX_ARROWS as f32).sqrt();
        let length = cell_size.max(MIN_ARROW_LENGTH * spacing);

        let mut occupied_cells = rustc_hash::FxHashSet::default();
        let mut arrows = Vec::new();
        for (position, vector) in self.domain.surface.positions.iter().zip(self.domain.in_mesh_order(by_file)) {
            if occupied_cells.insert((position / cell_size).round().as_ivec3()) {
                arrows.push(position.extend(length).to_array());
                arrows.push((self.domain.mesh_to_world * vector).extend(0.0).to_array());
            }
        }
        Layer::Arrows { field, count: occupied_cells.len(), arrows: arrows.into_flattened().into() }
    }
}

fn percentile(values: &[f32], percent: usize) -> f32 {
    *values.to_vec().select_nth_unstable_by(values.len() * percent / 100, f32::total_cmp).1
}

impl Setup for OneShot {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        let vertices = self.domain.vertices();
        let zeros = |kind| {
            if kind == FieldKind::Vector {
                VertexField::Vectors(vec![Vec3::ZERO; vertices])
            } else {
                VertexField::Scalars(vec![0.0; vertices])
            }
        };
        let fields = self.outline.fields.iter().map(|field| zeros(field.kind)).collect();
        self.pack(0, &Solution { fields, series_values: vec![0.0; self.outline.series.len()] })
    }

    fn first_row(&self, state: &State, _: &Params) -> Vec<f64> {
        [state.time].into_iter().chain(state.array::<f32>(SERIES_VALUES).iter().map(|&value| value.into())).collect()
    }

    fn check_params(&self, params: &Params) -> Result<()> {
        self.domain.source(params).map(drop)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::HostBound { items: self.outline.size as u64 }
    }

    fn gpu_obstacle(&self, _: &Gpu) -> Option<String> {
        Some(self.cpu_only_reason.to_owned())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(OneShotStepper {
            setup: self,
            threads: Threads::pool_if(backend == Backend::Parallel),
            params: params.clone(),
            state: state.clone(),
        })
    }

    fn gpu_stepper(self: Arc<Self>, _: &Gpu, _: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        bail!("{}", self.cpu_only_reason)
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        self.domain.element(&self.outline, state, index)
    }

    fn vector(&self, state: &State, index: usize, field: usize) -> Vec3 {
        state.array(&vector_array_name(self.outline.fields[field].name))[index]
    }

    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        self.domain.pick(ray)
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let series_values = self.outline.series.iter().zip(state.array::<f32>(SERIES_VALUES));
        self.problem
            .metrics()
            .into_iter()
            .chain(series_values.map(|(series, value)| (series.name.clone(), json!(value))))
            .collect()
    }
}

struct OneShotStepper {
    setup: Arc<OneShot>,
    threads: Threads,
    params: Params,
    state: State,
}

impl OneShotStepper {
    fn solved(&self) -> State {
        self.setup.pack(self.state.step + 1, &self.setup.problem.solve(&self.setup.domain, &self.params, self.threads))
    }
}

impl Stepper for OneShotStepper {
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

    /// Step 0 has nothing to show, so a frame has the solution even before the run has taken its step.
    fn frame(&mut self) -> Frame {
        if self.state.step == 0 { self.setup.frame(&self.solved()) } else { self.setup.frame(&self.state) }
    }
}
