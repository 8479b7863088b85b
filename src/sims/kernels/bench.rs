//! An operation with its inputs, ready to be stepped.

use std::sync::Arc;

use anyhow::Result;

use super::Operation;
use super::picture::Picture;
use super::steppers::{OnCpu, OnGpu};
use crate::geometry::Ray;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{
    Element, FieldInfo, FieldKind, Frame, Hit, Layer, Metrics, Outline, Params, Series, Setup, SideTable, State,
    Stepper, Values, binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

const RESULT: &str = "result";

/// One index of a result.
pub struct Axis {
    pub name: &'static str,
    pub length: usize,
    pub stride: usize,
}

pub struct Problem {
    pub operation: Box<dyn Operation>,
    pub inputs: Vec<Vec<f32>>,
    pub result_length: usize,
    /// From the slowest to the fastest.
    pub axes: Vec<Axis>,
    pub picture: Picture,
    pub range: [f32; 2],
    pub workload: Workload,
    /// With its size, work, variant, throughput and finding.
    pub outline: Outline,
}

pub struct Bench {
    pub problem: Problem,
    pub on_device: DeviceCache<Vec<wgpu::Buffer>>,
}

impl Bench {
    pub fn new(mut problem: Problem, streams: bool) -> Self {
        let own = std::mem::take(&mut problem.outline);
        let kind = if problem.range[0] < 0.0 { FieldKind::Signed } else { FieldKind::Sequential };
        problem.outline = Outline {
            elements: problem.picture.entries.len(),
            triangles: problem.picture.surface.triangles.clone(),
            bounds: problem.picture.bounds,
            step_time: 1.0,
            has_unitless_time: true,
            shows_facets: true,
            fields: vec![FieldInfo { name: RESULT, label: "Result", unit: "", kind, range: problem.range }],
            variant: format!("{}{}", own.variant, if streams { " streamed" } else { "" }),
            streams,
            ..own
        };
        if streams && !matches!(problem.workload, Workload::Batch { .. }) {
            problem.workload = Workload::HostBound { items: problem.workload.items() };
        }
        Self { problem, on_device: DeviceCache::default() }
    }

    pub fn pack(step: u64, result: &[f32]) -> State {
        State::new(step, step as f64).with(RESULT, result)
    }

    pub fn result(state: &State) -> &[f32] {
        state.array(RESULT)
    }

    pub fn frame(&self, shown: Values) -> Frame {
        Frame {
            layers: vec![Layer::Surface(Arc::clone(&self.problem.picture.surface))],
            fields: vec![shown],
            ..Frame::default()
        }
    }

    /// `None` before the first step.
    fn largest_error(&self, state: &State) -> Option<f64> {
        (state.step > 0).then(|| {
            self.problem.operation.largest_error(&self.problem.inputs, Self::result(state)).min(f32::MAX.into())
        })
    }
}

impl Setup for Bench {
    fn outline(&self) -> &Outline {
        &self.problem.outline
    }

    fn initial_state(&self, _: &Params) -> State {
        Self::pack(0, &vec![0.0; self.problem.result_length])
    }

    fn first_row(&self, _: &State, _: &Params) -> Vec<f64> {
        vec![0.0]
    }

    fn workload(&self, _: &Series) -> Workload {
        self.problem.workload
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        let longest = self
            .problem
            .inputs
            .iter()
            .map(Vec::len)
            .chain([self.problem.operation.scratch_length(gpu)])
            .fold(self.problem.result_length, usize::max);
        binding_shortfall(gpu, "the elements", longest * size_of::<f32>(), self.problem.outline.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, _: &Params) -> Box<dyn Stepper> {
        Box::new(OnCpu::new(self, Threads::pool_if(backend == Backend::Parallel), state))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, _: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(OnGpu::new(self, gpu, state)?))
    }

    fn element(&self, state: &State, _: &Params, index: usize) -> Element {
        let (picture, value) =
            (&self.problem.picture, Self::result(state)[self.problem.picture.entries[index] as usize]);
        Element {
            position: picture.surface.positions[index].as_dvec3(),
            drawn_at: picture.drawn_at(index, value),
            values: vec![value],
        }
    }

    fn pick(&self, state: &State, _: &Params, ray: Ray) -> Option<Hit> {
        const REACH: f32 = 0.02;
        let (picture, result) = (&self.problem.picture, Self::result(state));
        let places =
            picture.entries.iter().enumerate().map(|(vertex, &entry)| picture.drawn_at(vertex, result[entry as usize]));
        ray.hit_spheres(places, REACH).map(|(element, point)| Hit { element, point })
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let mut metrics = Metrics::from_iter([("max_error".into(), serde_json::json!(self.largest_error(state)))]);
        metrics.extend(
            self.problem.operation.total(Self::result(state)).map(|(name, total)| (name.to_owned(), total.into())),
        );
        metrics
    }

    fn side_tables<'a>(&'a self, state: &'a State, _: &Params) -> Vec<SideTable<'a>> {
        let (axes, result) = (&self.problem.axes, Self::result(state));
        vec![SideTable::new("result.csv", move |table| {
            table.write_record(axes.iter().map(|axis| axis.name).chain(["value"]))?;
            let mut indices = vec![0; axes.len()];
            (0..axes.iter().map(|axis| axis.length).product()).try_for_each(|mut rest: usize| {
                for (index, axis) in indices.iter_mut().zip(axes).rev() {
                    (*index, rest) = (rest % axis.length, rest / axis.length);
                }
                let entry: usize = indices.iter().zip(axes).map(|(index, axis)| index * axis.stride).sum();
                table.serialize((&indices, result[entry]))
            })
        })]
    }
}
