//! Heat on a surface with no sources and no convection, by the Chebyshev iterations of `diffusion`.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;
use serde_json::json;

use super::addition::{GpuAddition, add_increments};
use super::additions;
use super::initial::InitialCondition;
use crate::gpu::{Gpu, Work};
use crate::model::{LayoutExample, LayoutTable, Metrics, Params, Task, pass};
use crate::numerics::Threads;
use crate::sims::fields::diffusion::{CpuDiffusion, Diffusion, GpuDiffusion};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuScheme, FieldBuffers, FieldData, GpuScheme, Scheme, Steps};

pub struct SurfaceScheme {
    pub diffusion: Diffusion,
    pub initial: InitialCondition,
    pub ambient: f64,
    /// The area in file units squared.
    pub area: f64,
    /// The diffusivity in m²/s.
    pub diffusivity: f64,
}

impl Scheme for SurfaceScheme {
    fn initial_data(&self, domain: &Domain, params: &Params) -> FieldData {
        self.initial.surface_data(domain, &self.diffusion.laplacian, params)
    }

    fn reference_value(&self) -> Option<f32> {
        Some(self.initial.range[0] as f32)
    }

    fn stops_between_steps(&self) -> bool {
        true
    }

    fn initial_fingerprint(&self) -> Option<u64> {
        self.initial.fingerprint
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuScheme> {
        Box::new(CpuStep { solver: CpuDiffusion::new(&self.diffusion, threads), scheme: self })
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, field: &FieldBuffers) -> Result<Box<dyn GpuScheme>> {
        let diffusion = GpuDiffusion::new(&self.diffusion, gpu, field)?;
        let addition = GpuAddition::new(gpu, field, 0..diffusion.rows, &diffusion.increment)?;
        Ok(Box::new(GpuStep { scheme: self, diffusion, addition }))
    }

    fn addition_at(&self, domain: &Domain, tool: usize, point: Vec3, is_on_cut: bool) -> Option<LayoutTable> {
        additions::addition_at(domain, tool, point, is_on_cut, self.ambient)
    }

    fn layout_examples(&self, domain: &Domain) -> Vec<LayoutExample> {
        additions::examples(domain, self.ambient)
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_unavailable_reason(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("body".into(), json!("surface")),
            ("area".into(), json!(self.area)),
            ("diffusivity".into(), json!(self.diffusivity)),
            ("iterations".into(), json!(self.diffusion.first_iterations())),
        ])
    }
}

struct CpuStep {
    scheme: Arc<SurfaceScheme>,
    solver: CpuDiffusion,
}

impl CpuScheme for CpuStep {
    fn step(&mut self, field: &mut FieldData, step: Steps, _: &Params, task: &Task) -> Result<()> {
        let increments = self.solver.increment(&self.scheme.diffusion, step.level, field, task)?.as_flattened();
        pass("apply", || add_increments(field, 0, increments, step.fraction));
        Ok(())
    }
}

struct GpuStep {
    scheme: Arc<SurfaceScheme>,
    diffusion: GpuDiffusion,
    addition: GpuAddition,
}

impl GpuScheme for GpuStep {
    fn encode(&mut self, work: &mut Work, Steps { count, level, fraction, .. }: Steps, _: &Params) -> Result<()> {
        for _ in 0..count {
            self.diffusion.encode(&self.scheme.diffusion, level, work)?;
            self.addition.encode(work, fraction);
        }
        Ok(())
    }
}
