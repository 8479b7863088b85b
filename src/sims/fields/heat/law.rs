//! A step of heat: diffusion's increment is added.

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::start::Start;
use crate::gpu::{Bind, Gpu, Kernel, Work};
use crate::model::{Cancelled, Metrics, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::sliced::flushed;
use crate::sims::fields::diffusion::{CpuDiffusion, Diffusion, GpuDiffusion};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuLaw, GpuLaw, Law, Sheet, SheetBuffers};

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

    fn start_fingerprint(&self) -> Option<u64> {
        self.start.fingerprint
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuLaw> {
        Box::new(OnCpu { room: CpuDiffusion::new(&self.diffusion, threads), law: self })
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, sheet: &SheetBuffers) -> Result<Box<dyn GpuLaw>> {
        let diffusion = GpuDiffusion::new(&self.diffusion, gpu, sheet)?;
        let rows = gpu.upload("rows", &[diffusion.rows as u32])?;
        let apply = gpu.kernel(
            "heat/apply.wgsl",
            &[Bind::Uniform(&rows), Bind::Input(&diffusion.increment), Bind::Output(&sheet.values)],
        )?;
        Ok(Box::new(OnGpu { diffusion, apply }))
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_obstacle(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("area".into(), json!(self.area)),
            ("diffusivity".into(), json!(self.diffusivity)),
            ("iterations".into(), json!(self.diffusion.iterations())),
        ])
    }
}

struct OnCpu {
    law: Arc<Conduction>,
    room: CpuDiffusion,
}

impl CpuLaw for OnCpu {
    fn step(&mut self, sheet: &mut Sheet, _: &Params, task: &Task) -> Result<(), Cancelled> {
        let increment = self.room.increment(&self.law.diffusion, sheet, task)?;
        pass("apply", || {
            for (u, increment) in sheet.values.as_flattened_mut().iter_mut().zip(increment.as_flattened()) {
                *u = flushed(*u + increment);
            }
        });
        Ok(())
    }
}

struct OnGpu {
    diffusion: GpuDiffusion,
    apply: Kernel,
}

impl GpuLaw for OnGpu {
    fn encode(&mut self, work: &mut Work, steps: u64, _: &Params) {
        for _ in 0..steps {
            self.diffusion.encode(work);
            work.each(&self.apply, self.diffusion.rows);
        }
    }
}
