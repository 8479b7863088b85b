//! A step of the pattern: diffusion's increments are added, and then the species react. `turing/react.wgsl` is the twin.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use serde_json::json;

use super::{BLANK, SEED, STEP_TIME, preset_rate, rates};
use crate::gpu::{Bind, Gpu, Kernel, Work};
use crate::model::{Metrics, Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::random::signed_unit;
use crate::sims::fields::diffusion::{CpuDiffusion, Diffusion, GpuDiffusion};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{CpuLaw, GpuLaw, Law, Sheet, SheetBuffers, Stride};
use crate::sims::fields::spots::{self, Measure};

/// In wavelengths: a seed's radius, and the side of the square that has one seed.
const SEED_RADIUS: f64 = 0.75;
const SEED_SPACING: f64 = 3.0;
/// Less than this is none, so that its square is never denormal.
const LEAST_ACTIVATOR: f32 = 1e-12;
const SEEDING_STREAM: u32 = 1;

pub struct Reaction {
    pub diffusion: Diffusion,
    /// In units of the mesh.
    pub wavelength: f64,
    pub seed: u32,
    /// File units per unit of the mesh.
    pub scale: f64,
}

impl Reaction {
    /// One random place in each equal share of the area, along the vertices' space-filling curve.
    fn seeds(&self) -> Vec<usize> {
        let laplacian = &self.diffusion.laplacian;
        let count = (laplacian.area() / (SEED_SPACING * self.wavelength).powi(2)).ceil();
        let share = laplacian.area() / count;
        let place = |seed: usize| {
            share * (seed as f64 + 0.5 + 0.4 * signed_unit([self.seed, SEEDING_STREAM], [seed as u32, 0]))
        };
        let (mut seeds, mut area) = (Vec::new(), 0.0);
        for (vertex, mass) in laplacian.mass.iter().enumerate() {
            area += mass;
            seeds.extend((area >= place(seeds.len())).then_some(vertex));
        }
        seeds
    }
}

impl Law for Reaction {
    fn automatic(&self, key: &str, params: &Params) -> Option<f64> {
        preset_rate(key, params)
    }

    fn start(&self, domain: &Domain, params: &Params) -> Sheet {
        let centres = domain.source(params).ok().flatten().map_or_else(|| self.seeds(), |source| vec![source]);
        let radius = SEED_RADIUS * self.wavelength;
        let spots = spots::on_surface(domain, &self.diffusion.laplacian, &centres, radius, Measure::AlongEdges);
        let [u, v] = [0, 1].map(|species| {
            spots.iter().map(|spot| BLANK[species] + spot * (SEED[species] - BLANK[species])).collect::<Vec<_>>()
        });
        Sheet::free(&[&u, &v])
    }

    fn on_cpu(self: Arc<Self>, threads: Threads) -> Box<dyn CpuLaw> {
        Box::new(OnCpu { room: CpuDiffusion::new(&self.diffusion, threads), law: self })
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, sheet: &SheetBuffers) -> Result<Box<dyn GpuLaw>> {
        let (diffusion, rates) = (GpuDiffusion::new(&self.diffusion, gpu, sheet)?, gpu.zeroed::<Rates>("rates", 1));
        let react = gpu.kernel(
            "turing/react.wgsl",
            &[Bind::Uniform(&rates), Bind::Input(&diffusion.increment), Bind::Output(&sheet.values)],
        )?;
        Ok(Box::new(OnGpu { law: self, gpu: gpu.clone(), diffusion, react, rates, written: Rates::zeroed() }))
    }

    fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        self.diffusion.gpu_obstacle(gpu)
    }

    fn metrics(&self) -> Metrics {
        Metrics::from_iter([
            ("wavelength".into(), json!(self.wavelength * self.scale)),
            ("iterations".into(), json!(self.diffusion.iterations(0))),
        ])
    }
}

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct Rates {
    feed: f32,
    kill: f32,
    dt: f32,
    /// Rows from u to v.
    stride: u32,
}

impl Rates {
    fn new(params: &Params, stride: usize) -> Self {
        let [feed, kill] = rates(params);
        Self { feed, kill, dt: STEP_TIME as f32, stride: stride as u32 }
    }
}

struct OnCpu {
    law: Arc<Reaction>,
    room: CpuDiffusion,
}

impl CpuLaw for OnCpu {
    fn step(&mut self, sheet: &mut Sheet, Stride { level, .. }: Stride, params: &Params, task: &Task) -> Result<()> {
        let increments = self.room.increment(&self.law.diffusion, level, sheet, task)?.as_flattened();
        let Rates { feed, kill, dt, stride } = Rates::new(params, increments.len() / 2);
        let ((us, vs), (u_gains, v_gains)) =
            (sheet.values.as_flattened_mut().split_at_mut(stride as usize), increments.split_at(stride as usize));
        pass("react", || {
            for ((u, v), (u_gain, v_gain)) in us.iter_mut().zip(vs).zip(u_gains.iter().zip(v_gains)) {
                let (diffused_u, diffused_v) = (*u + u_gain, *v + v_gain);
                // No more reacts than there is.
                let reacted = diffused_u * (dt * diffused_v * diffused_v).min(1.0);
                *u = diffused_u - reacted + dt * feed * (1.0 - diffused_u);
                *v = diffused_v + reacted - dt * (feed + kill) * diffused_v;
                *v = if *v < LEAST_ACTIVATOR { 0.0 } else { *v };
            }
        });
        Ok(())
    }
}

struct OnGpu {
    law: Arc<Reaction>,
    gpu: Gpu,
    diffusion: GpuDiffusion,
    react: Kernel,
    rates: wgpu::Buffer,
    written: Rates,
}

impl GpuLaw for OnGpu {
    fn encode(&mut self, work: &mut Work, Stride { steps, level, .. }: Stride, params: &Params) -> Result<()> {
        let rates = Rates::new(params, self.diffusion.rows / 2);
        if std::mem::replace(&mut self.written, rates) != rates {
            self.gpu.write(&self.rates, &[rates]);
        }
        for _ in 0..steps {
            self.diffusion.encode(&self.law.diffusion, level, work)?;
            work.each(&self.react, rates.stride as usize);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_shares_the_layout_and_constants() {
        assert_layout!("turing/react.wgsl", Rates { feed, kill, dt, stride });
        assert_eq!(constant("turing/react.wgsl", "LEAST_ACTIVATOR"), f64::from(LEAST_ACTIVATOR));
    }
}
