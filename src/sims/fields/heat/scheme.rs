//! A step of heat: solves for the increment, and adds it. `heat/apply.wgsl` does the addition on the GPU.
//!
//! Beside 293 K, an increment under 3e-5 would vanish in `f32`. So each value has a remainder, which takes what
//! rounding leaves over (Kahan 1965) and counts in the next step's differences.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use serde_json::json;

use super::initial::InitialCondition;
use crate::gpu::{Bind, Gpu, Kernel, Table, Work};
use crate::model::{Metrics, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::flush_to_zero;
use crate::sims::fields::diffusion::{CpuDiffusion, Diffusion, GpuDiffusion};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuScheme, FieldBuffers, FieldData, GpuScheme, Scheme, Steps};

pub struct HeatScheme {
    pub diffusion: Diffusion,
    pub initial: InitialCondition,
    /// The area in file units squared.
    pub area: f64,
    /// The diffusivity in m²/s.
    pub diffusivity: f64,
}

impl Scheme for HeatScheme {
    fn initial_data(&self, domain: &Domain, params: &Params) -> FieldData {
        self.initial.data(domain, &self.diffusion.laplacian, params)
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
        let uniforms = Table::new(gpu, "additions", &ApplyUniforms::whole_and_partial(diffusion.rows, 1.0))?;
        let apply = gpu.kernel(
            "heat/apply.wgsl",
            &[uniforms.bind(), Bind::Input(&diffusion.increment), Bind::Output(&field.values)],
        )?;
        Ok(Box::new(GpuStep { scheme: self, gpu: gpu.clone(), diffusion, uniforms, apply }))
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_unavailable_reason(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("area".into(), json!(self.area)),
            ("diffusivity".into(), json!(self.diffusivity)),
            ("iterations".into(), json!(self.diffusion.iterations(0))),
        ])
    }
}

struct CpuStep {
    scheme: Arc<HeatScheme>,
    solver: CpuDiffusion,
}

impl CpuScheme for CpuStep {
    fn step(&mut self, field: &mut FieldData, step: Steps, _: &Params, task: &Task) -> Result<()> {
        let increments = self.solver.increment(&self.scheme.diffusion, step.level, field, task)?.as_flattened();
        let (values, remainders) = field.values.as_flattened_mut().split_at_mut(increments.len());
        pass("apply", || {
            for ((u, remainder), increment) in values.iter_mut().zip(remainders).zip(increments) {
                let addend = step.fraction * increment + *remainder;
                let after = *u + addend;
                *remainder = flush_to_zero(addend - (after - *u));
                *u = flush_to_zero(after);
            }
        });
        Ok(())
    }
}

/// The uniforms of `heat/apply.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ApplyUniforms {
    rows: u32,
    /// The fraction of the increment that is added.
    fraction: f32,
    /// A zero that the shader's compiler cannot see.
    zero: u32,
}

impl ApplyUniforms {
    /// The rows of the table: 0 for a whole step, and 1 for a `fraction` of one.
    fn whole_and_partial(rows: usize, fraction: f32) -> [Self; 2] {
        [1.0, fraction].map(|fraction| Self { rows: rows as u32, fraction, zero: 0 })
    }
}

struct GpuStep {
    scheme: Arc<HeatScheme>,
    gpu: Gpu,
    diffusion: GpuDiffusion,
    /// Two rows suffice, since a submission has at most one partial step.
    uniforms: Table<ApplyUniforms>,
    apply: Kernel,
}

impl GpuScheme for GpuStep {
    fn encode(&mut self, work: &mut Work, Steps { count, level, fraction }: Steps, _: &Params) -> Result<()> {
        let is_partial = fraction < 1.0;
        if is_partial {
            self.uniforms.write(&self.gpu, &ApplyUniforms::whole_and_partial(self.diffusion.rows, fraction));
        }
        for _ in 0..count {
            self.diffusion.encode(&self.scheme.diffusion, level, work)?;
            work.each_with_row(&self.apply, self.diffusion.rows, is_partial.into());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::assert_layout;

    #[test]
    fn the_shader_shares_the_layout() {
        assert_layout!("heat/apply.wgsl", ApplyUniforms { rows, fraction, zero });
    }
}
