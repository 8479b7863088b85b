//! The worked example of `docs/architecture.md`: colonies on a plate that grow by du/dt = r u (1 - u), in Euler steps.

#[cfg(test)]
mod tests;
pub(super) mod validate;

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::{Vec3, vec3};

use crate::gpu::Bind::{Output, Uniform};
use crate::gpu::{Gpu, Kernel, Pending, Read};
use crate::model::{
    Batch, Bounds, Edit, Elements, FieldInfo, FieldKind, Frame, Object, Param, Params, PointMaterial, Report, Results,
    RunDescription, Scene, Series, Setup, Simulation, SimulationInfo, State, Stepper, Task, TimeInfo, Values,
    binding_shortfall, state_struct,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

const STEP_TIME: f64 = 0.001;
const COLONIES_PER_CHUNK: usize = 16_384;
const RATE: Param<f32> = Param::real("rate", "Rate", [0.0, 2.0, 10.0]).unit("1/s").help("The growth rate r.").live();
const FIELD: FieldInfo = FieldInfo { name: "u", label: "Cover", unit: "", kind: FieldKind::Radiant, range: [0.0, 1.0] };

static INFO: SimulationInfo = SimulationInfo {
    name: "growth",
    family: "Examples",
    items: "colonies",
    item: "Colony",
    params: &[RATE.spec],
    default_size: 4900,
    default_end: 5.0,
    default_pace: 1.0,
    comparison_steps: 200,
    ..SimulationInfo::BLANK
};

state_struct! {
    struct GrowthState<'a> { u: &'a [f32] = "u" }
}

fn state_at(step: u64, u: &[f32]) -> State {
    GrowthState { u }.add_to(State::new(step, step as f64 * STEP_TIME))
}

pub struct Growth;

impl Simulation for Growth {
    fn info(&self) -> &SimulationInfo {
        &INFO
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        // An export takes the most, with each colony's position in f64 and its text.
        const BYTES_PER_COLONY: f64 = 200.0;
        scene.size as f64 * BYTES_PER_COLONY
    }

    fn build(&self, scene: &Scene, _: &Task) -> Result<Arc<dyn Setup>> {
        let size = scene.size as usize;
        let side = size.isqrt();
        let position = |index: usize| vec3((index % side) as f32, 0.0, (index / side) as f32) / side as f32;
        let positions: Vec<Vec3> = (0..size).map(position).collect();
        let padded: Vec<f32> = positions.iter().flat_map(|position| position.extend(0.0).to_array()).collect();
        let points = Object::points(padded.into(), size, 0.5 / side as f32, PointMaterial::Spheres);

        let time = TimeInfo { step_time: STEP_TIME, ..TimeInfo::default() };
        let bounds = Bounds::around(&positions);
        let description = RunDescription { size, bounds, fields: vec![FIELD], time, ..RunDescription::default() };
        Ok(Arc::new(Plate { description, positions, points }))
    }
}

/// The set-up: all that never changes during a run.
struct Plate {
    description: RunDescription,
    positions: Vec<Vec3>,
    points: Object,
}

impl Setup for Plate {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, _: &Params) -> State {
        state_at(0, &Vec::from_iter(self.positions.iter().map(|position| 0.5 * (-6.0 * position.length()).exp())))
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::MemoryBound { elements: self.positions.len() as u64 }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        binding_shortfall(gpu, "the colonies", self.positions.len() * size_of::<f32>(), self.positions.len())
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        let u = GrowthState::of(state).u.to_vec();
        let threads = Threads::pool_if(backend == Backend::Parallel);
        Box::new(OnCpu { plate: self, step: state.step, u, rate: params.get(RATE), threads })
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        let u = gpu.upload("u", GrowthState::of(state).u)?;
        let constants = gpu.upload("constants", &[params.get(RATE), STEP_TIME as f32])?;
        let colonies = gpu.upload("colonies", &[self.positions.len() as u32])?;
        let kernel = gpu.kernel("growth/step.wgsl", &[Uniform(&constants), Uniform(&colonies), Output(&u)])?;
        Ok(Box::new(OnGpu { plate: self, step: state.step, u, constants, kernel, gpu: gpu.clone() }))
    }

    fn results(&self) -> &dyn Results {
        self
    }
}

impl Results for Plate {
    fn element_count(&self, _: &State) -> usize {
        self.positions.len()
    }

    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        let u = GrowthState::of(state).u;
        Elements::from_rows(rows.map(|index| (self.positions[index].as_dvec3(), [u[index]])))
    }
}

struct OnCpu {
    plate: Arc<Plate>,
    step: u64,
    u: Vec<f32>,
    rate: f32,
    threads: Threads,
}

impl Stepper for OnCpu {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let growth = self.rate * STEP_TIME as f32;
        let grow = |chunk: &mut [f32]| chunk.iter_mut().for_each(|u| *u += growth * *u * (1.0 - *u));
        for _ in (0..batch.fixed_steps(self.step, STEP_TIME)).take_while(|_| !task.is_cancelled()) {
            self.threads.each(self.u.chunks_mut(COLONIES_PER_CHUNK), grow);
            self.step += 1;
        }
        Pending::ready(Report { step: self.step, time: self.step as f64 * STEP_TIME, ..Report::default() })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.rate = params.get(RATE);
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(state_at(self.step, &self.u))
    }

    fn frame(&mut self) -> Frame {
        Frame { objects: vec![self.plate.points.clone()], fields: vec![self.u.clone().into()], ..Frame::default() }
    }
}

struct OnGpu {
    plate: Arc<Plate>,
    step: u64,
    u: wgpu::Buffer,
    constants: wgpu::Buffer,
    kernel: Kernel,
    gpu: Gpu,
}

impl Stepper for OnGpu {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let mut work = self.gpu.work("growth");
        for _ in 0..batch.fixed_steps(self.step, STEP_TIME) {
            work.each(&self.kernel, self.plate.positions.len());
            self.step += 1;
        }
        let report = Report { step: self.step, time: self.step as f64 * STEP_TIME, ..Report::default() };
        work.submit_and_read([], |[]| report)
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.gpu.write(&self.constants, &[params.get(RATE), STEP_TIME as f32]);
        }
    }

    fn state(&mut self) -> Pending<State> {
        let step = self.step;
        let u = Read::of::<f32>(&self.u, self.plate.positions.len());
        self.gpu.work("growth state").submit_and_read([u], move |[u]| state_at(step, bytemuck::cast_slice(&u)))
    }

    fn frame(&mut self) -> Frame {
        let fields = vec![Values::Device(self.u.clone())];
        Frame { objects: vec![self.plate.points.clone()], fields, ..Frame::default() }
    }
}
