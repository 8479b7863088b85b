//! A step of heat: diffusion's increment is added. `heat/apply.wgsl` is the twin.
//!
//! Beside 293 K, an increment under 3e-5 would vanish in `f32`. So each value has a remainder, which takes what rounding
//! leaves over (Kahan 1965) and counts in the next step's differences.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use serde_json::json;

use super::start::Start;
use crate::gpu::{Bind, Gpu, Kernel, Table, Work};
use crate::model::{Metrics, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::flushed;
use crate::sims::fields::diffusion::{CpuDiffusion, Diffusion, GpuDiffusion};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuLaw, GpuLaw, Law, Sheet, SheetBuffers, Stride};

pub struct Conduction {
    pub diffusion: Diffusion,
    pub start: Start,
    /// In file units squared.
    pub area: f64,
    /// In m²/s.
    pub diffusivity: f64,
}

impl Law for Conduction {
    fn start(&self, domain: &Domain, params: &Params) -> Sheet {
        self.start.sheet(domain, &self.diffusion.laplacian, params)
    }

    fn reference(&self) -> Option<f32> {
        Some(self.start.range[0] as f32)
    }

    fn stops_between_steps(&self) -> bool {
        true
    }

    fn start_fingerprint(&self) -> Option<u64> {
        self.start.fingerprint
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuLaw> {
        Box::new(OnCpu { room: CpuDiffusion::new(&self.diffusion, threads), law: self })
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, sheet: &SheetBuffers) -> Result<Box<dyn GpuLaw>> {
        let diffusion = GpuDiffusion::new(&self.diffusion, gpu, sheet)?;
        let additions = Table::new(gpu, "additions", &Addition::whole_and_part(diffusion.rows, 1.0))?;
        let apply = gpu.kernel(
            "heat/apply.wgsl",
            &[additions.bind(), Bind::Input(&diffusion.increment), Bind::Output(&sheet.values)],
        )?;
        Ok(Box::new(OnGpu { law: self, gpu: gpu.clone(), diffusion, additions, apply }))
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_obstacle(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("area".into(), json!(self.area)),
            ("diffusivity".into(), json!(self.diffusivity)),
            ("iterations".into(), json!(self.diffusion.iterations(0))),
        ])
    }
}

struct OnCpu {
    law: Arc<Conduction>,
    room: CpuDiffusion,
}

impl CpuLaw for OnCpu {
    fn step(&mut self, sheet: &mut Sheet, stride: Stride, _: &Params, task: &Task) -> Result<()> {
        let increments = self.room.increment(&self.law.diffusion, stride.level, sheet, task)?.as_flattened();
        let (values, remainders) = sheet.values.as_flattened_mut().split_at_mut(increments.len());
        pass("apply", || {
            for ((u, remainder), increment) in values.iter_mut().zip(remainders).zip(increments) {
                let gain = stride.share * increment + *remainder;
                let after = *u + gain;
                *remainder = flushed(gain - (after - *u));
                *u = flushed(after);
            }
        });
        Ok(())
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Addition {
    rows: u32,
    /// The share of the increment that is added.
    share: f32,
    /// A zero that the shader's compiler cannot see.
    zero: u32,
}

impl Addition {
    fn whole_and_part(rows: usize, share: f32) -> [Self; 2] {
        [1.0, share].map(|share| Self { rows: rows as u32, share, zero: 0 })
    }
}

struct OnGpu {
    law: Arc<Conduction>,
    gpu: Gpu,
    diffusion: GpuDiffusion,
    /// A submission has at most one step that is not whole.
    additions: Table<Addition>,
    apply: Kernel,
}

impl GpuLaw for OnGpu {
    fn encode(&mut self, work: &mut Work, Stride { steps, level, share }: Stride, _: &Params) -> Result<()> {
        let is_part = share < 1.0;
        if is_part {
            self.additions.write(&self.gpu, &Addition::whole_and_part(self.diffusion.rows, share));
        }
        for _ in 0..steps {
            self.diffusion.encode(&self.law.diffusion, level, work)?;
            work.each_with_row(&self.apply, self.diffusion.rows, is_part.into());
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
        assert_layout!("heat/apply.wgsl", Addition { rows, share, zero });
    }
}
